// How the 32 lanes of a warp share the operands of one matrix instruction, and so how weights are packed for it.
//
// The instruction multiplies 16 output channels by 8 pixels, over 8 words of terms. A lane is (row, quarter) =
// (lane / 4, lane % 4). It gives two words of pixel `row`, and two words each of two channels; it gets those two
// channels of pixels 2 * quarter and 2 * quarter + 1.
//
// Which terms and channels those are is ours to choose. A chunk is 16 words, of which a lane takes the `quarter`th
// four, for two instructions. Two fragments of 16 channels interleave, so that a lane ends with four neighbours. Each
// access is then a whole vector.
#pragma once

#include "halops/variant.h"

namespace halops::contract {

constexpr int kWarp = 32;
constexpr int kChunkWords = 16;
constexpr int kFragmentChannels = 16;
constexpr int kFragmentPixels = 8;

// A chunk of packed weights lies as [fragment][instruction][lane][4]. These say what is at a place in it.
template <typename Int>
Int channel_at(const Int& place) {
    return place / 512 * 32 + place / 16 % 8 * 4 + place / 256 % 2 * 2 + place % 2;
}
template <typename Int>
Int word_at(const Int& place) {
    return place / 4 % 4 * 4 + place / 128 % 2 * 2 + place / 2 % 2;
}

// Weights that only one warp of a group reads gain nothing from local memory.
constexpr bool stages_weights(const Tile& tile) {
    return tile.local && tile.pixel_threads > 1;
}

// Whether two steps are unrolled. A warp that reads little is better off with more warps in flight, and a wide one that
// splits f32 has no registers to spare.
constexpr bool goes_in_pairs(const Tile& tile, bool splits_f32) {
    return tile.depth > kChunkWords || (tile.channels >= 64 && !splits_f32);
}

// What the instruction's portable form needs for each work item.
constexpr int kExchangeBytes = 96;

}  // namespace halops::contract
