// A program's constants in device memory, and the packing that makes them from the caller's weights.
#pragma once

#include "runtime/program/kernel.h"

namespace halops::detail {

// Never written again once packed, so runs in flight are safe from newer weights.
struct Constants {
    std::vector<Owned<cl_mem>> memory;  // By value; null for those of other kinds.
    Owned<cl_event> ready;              // Null if nothing had to be enqueued.
};

// Enqueues the packing after `waits`, and flushes the queue. `kernels` are the program's packing launches, and `given`
// the caller's arrays, which have been checked and know their types.
Result<Constants> pack_constants(OpenDevice& device, cl_command_queue queue, const Program& program,
                                 const std::vector<std::shared_ptr<Kernel>>& kernels, const std::vector<Array>& given,
                                 Waits waits);

}  // namespace halops::detail
