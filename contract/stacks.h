// When a depthwise work group is a stack: `threads` items across the channels, by `pixel_threads` down a column of
// patches. Other work groups take `threads` items in the order of memory.
#pragma once

#include "halops/variant.h"

namespace halops::contract {

constexpr bool is_stacked(const Tile& tile) {
    return tile.pixel_threads > 1 && tile.kernel > 0;
}

// Whether the stack's inputs pass through local memory, in vectors of this many channels.
constexpr int kStagedLanes = 4;
constexpr bool stages_inputs(DataType type, const Tile& tile) {
    return is_stacked(tile) && tile.local && tile.aligned_input && tile.threads * tile.channels % kStagedLanes == 0 &&
           tile.channels <= kStagedLanes && !tile.fast && (type == DataType::f32 || type == DataType::f16);
}

}  // namespace halops::contract
