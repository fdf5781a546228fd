// A filter's weights and bias, packed into the form that the schedules read.
#pragma once

#include "runtime/operators/convolution/filter.h"

namespace halops::detail {

// Binds them as `<prefix>weights` and `<prefix>bias`.
Status bind_weights(Planner& planner, const Filter& filter, const FilterArrays& arrays, WeightStorage storage,
                    const std::string& prefix, Bindings& bindings);

// Whether they are read from a texture.
StorageChoice choose_storage(const Filter& filter, const DeviceInfo& device);

}  // namespace halops::detail
