// Packs the caller's weights and bias into the form that the schedules read.
#pragma once

#include "runtime/aot/launch.h"
#include "runtime/operators/job.h"

namespace halops::detail {

// Never written again once packed, so runs in flight are safe from `set_weights`.
struct Packed {
    Owned<cl_mem> weights, bias;  // The weights may be an image.
    Owned<cl_mem> viewed_buffer;  // What that image is a view of, if anything.
    Owned<cl_mem> requantization;
    Owned<cl_event> ready;
};

// Checks the arrays' presence and sizes, so that a mistake costs no compile.
Status check_weights(const ContextState& context, const Job& job, const Weights& weights);

Result<Packed> pack(ContextState& context, cl_command_queue queue, const Job& job, WeightStorage storage,
                    const Weights& weights);

}  // namespace halops::detail
