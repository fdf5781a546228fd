// Packs the caller's weights and bias into the form that the schedules read.
#pragma once

#include "runtime/aot/launch.h"
#include "runtime/operators/job.h"

namespace halops::detail {

// Where in `Weights` one filter's arrays are.
struct WeightPlace {
    const char *weights_name, *bias_name;
    Array Weights::*weights, Weights::*bias;
};

// The job's filters, in the order that they are applied.
std::vector<std::pair<const Job*, WeightPlace>> weight_sets(const Job& job);

struct PackedFilter {
    Owned<cl_mem> weights, bias;  // The weights may be an image.
    Owned<cl_mem> viewed_buffer;  // What that image is a view of, if anything.
    Owned<cl_mem> requantization;
};

// Never written again once packed, so runs in flight are safe from `set_weights`.
struct Packed {
    std::array<PackedFilter, 2> filters;
    Owned<cl_event> ready;
};

// Checks the arrays' presence and sizes, so that a mistake costs no compile.
Status check_weights(const ContextState& context, const Job& job, const Weights& weights);

// `storage` has an entry for each filter.
Result<Packed> pack(ContextState& context, cl_command_queue queue, const Job& job,
                    const std::array<WeightStorage, 2>& storage, const Weights& weights);

}  // namespace halops::detail
