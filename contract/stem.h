// How a work group of a stem stages its input. A stem is a convolution of an image with few channels.
//
// The group makes a tile of output pixels. The patch of input under that tile lies in local memory row by row, with
// each pixel as four halves, and zeros in every place after it.
//
//     place     0           1           ...   width       ...   width * height   ...   the last
//               r g b 0     r g b 0           r g b 0           0 0 0 0                0 0 0 0
//
// Weights are packed as for any matrix schedule. A tap is then one word of terms, or with more than two channels, two.
// The terms that fill the last chunk read the last place, so that their zero weights never meet an Inf.
#pragma once

#include "contract/matrix_unit.h"

namespace halops::contract {

constexpr int kStemChannels = 4;
// The output channels in a block of packed weights: two fragments, which interleave.
constexpr int kStemBlock = 2 * kFragmentChannels;

// A tile is `patch_columns` wide.
constexpr int stem_rows(const Tile& tile) {
    return tile.columns * tile.pixel_threads / tile.patch_columns;
}
constexpr int stem_items(const Tile& tile) {
    return kWarp * tile.pixel_threads;
}
constexpr int stem_places(const Tile& tile) {
    return tile.depth * stem_items(tile);
}
// The neighbouring output channels that a lane ends with.
constexpr int stem_lanes(const Tile& tile) {
    return tile.channels == kFragmentChannels ? 2 : 4;
}

}  // namespace halops::contract
