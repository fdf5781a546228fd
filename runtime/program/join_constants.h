// Each buffer that a kernel is given adds to the time of its launch. So a launch's weights, bias and tables are put end
// to end in one. It is a buffer for each launch rather than for the whole network: that costs a launch the same, stays
// under any largest allocation, and lets the plans of a session share and free their weights layer by layer.
#pragma once

#include "halops/device.h"
#include "runtime/base/tensors.h"
#include "runtime/program/program.h"

namespace halops::detail {

inline int64_t largest_allocation_of(const DeviceInfo& device) {
    return static_cast<int64_t>(std::min<uint64_t>(device.max_allocation_bytes, kByteLimit - 1));
}

// For a whole program, to which nothing more is appended. It drops the texts of the launches that it changes, which
// are those with at least so many constants.
void join_constants(Program& program, int64_t largest_allocation, size_t least_constants = 2);

// For a single operator's program. Only a block of layers has enough constants for this to show in its time.
inline void join_block_constants(Program& program, const DeviceInfo& device) {
    join_constants(program, largest_allocation_of(device), 4);
}

}  // namespace halops::detail
