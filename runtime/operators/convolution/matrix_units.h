// The product of a convolution, or of two tensors, on matrix units.
#pragma once

#include "runtime/operators/convolution/filter.h"

namespace halops::detail {

// In terms, for the sake of accuracy.
int64_t longest_matrix_sum(const Filter& filter, const Tile& tile);

// Declines unless the device has the unit, or the schedule was asked for by name.
Status launch_on_matrix_units(Planner& planner, const Filter& filter, const Variant& variant, Bindings& bindings);

}  // namespace halops::detail
