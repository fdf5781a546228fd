// What the operators that give each work item a tile of a tensor have in common.
#pragma once

#include "runtime/selection/planner.h"

namespace halops::detail {

// Fails unless the task's tensors are aligned as the tile needs, for vectors of so many channels.
Status check_lanes(const Task& task, const Tile& tile, int lanes);

// Fails if a work item that makes `tile.rows` rows of the output could not address them from one base in 32 bits.
Status check_rows(const TensorDesc& output, const Tile& tile);

// Fails unless a place so many rows and columns outside the tensor still has an address in 32 bits. A kernel works out
// such addresses, though it does not use them.
Status check_overhang(const TensorDesc& tensor, const Size2d& overhang);
// The same for the task's output, and for its tail's operands.
Status check_tile_overhang(const Task& task, const Size2d& overhang);

// For a launch that is bound by memory, in which a work item reads and writes so many vectors of `tile.channels`.
Work moving_work(const char* family, const Task& task, const Tile& tile, double reads = 1, double writes = 1);

}  // namespace halops::detail
