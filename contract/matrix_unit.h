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

// A chunk of packed weights lies as [fragment][instruction][lane][4]. These say what is at a place in it, whose bits
// are
//
//     place    ... 9 |    8     |      7      |  6 5 4  |   3 2   |  1   |    0
//              pair  | fragment | instruction |   row   | quarter | word | channel
//     channel = 32 * pair + 4 * row + 2 * fragment + channel        word = 4 * quarter + 2 * instruction + word
template <typename Int>
Int channel_at(const Int& place) {
    return place / 512 * 32 + place / 16 % 8 * 4 + place / 256 % 2 * 2 + place % 2;
}
template <typename Int>
Int word_at(const Int& place) {
    return place / 4 % 4 * 4 + place / 128 % 2 * 2 + place / 2 % 2;
}

template <typename Int>
Int place_of(const Int& channel, const Int& word) {
    return channel / 32 * 512 + channel / 2 % 2 * 256 + word / 2 % 2 * 128 + channel / 4 % 8 * 16 + word / 4 * 4 +
           word % 2 * 2 + channel % 2;
}

// Weights that only one warp of a group reads gain nothing from local memory.
constexpr bool stages_weights(const Tile& tile) {
    return tile.local && tile.pixel_threads > 1;
}

// The fragments of pixels that each slice of a sum finishes.
constexpr int finished_fragments(const Tile& tile) {
    return (tile.columns / kFragmentPixels + tile.slices - 1) / tile.slices;
}

// An f32 is multiplied in two parts, unless it may be rounded to TF32.
constexpr bool splits_f32(DataType type, const Tile& tile) {
    return type == DataType::f32 && !tile.fast;
}

// Whether two steps are unrolled. A warp that reads little is better off with more warps in flight, and a wide one that
// splits f32 has no registers to spare.
constexpr bool goes_in_pairs(DataType type, const Tile& tile) {
    return tile.depth > kChunkWords || (tile.channels >= 64 && !splits_f32(type, tile));
}

// The local memory that `halops_warp_prologue` takes for each work item, in the instruction's portable form.
constexpr int kExchangeBytes = 96;

}  // namespace halops::contract
