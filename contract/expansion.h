// How a work group shares out a 1x1 convolution that expands the channels, and the depthwise convolution after it.
//
// The group has a tile of the depthwise stage's outputs, and takes `depth` expanded channels at a time. It expands the
// tile's halo, which is all the pixels under its windows, into local memory. Each work item then filters one patch of
// the tile, for a few channels.
//
//      halo, 9x6              tile, 7x4
//     . . . . . . . . .
//     . . . . . . . . .      0 0 0 0 0 0 0
//     . . . . . . . . .      0 0 0 0 0 0 0       two patches of 7x2, under a window of 3x3
//     . . . . . . . . .      1 1 1 1 1 1 1
//     . . . . . . . . .      1 1 1 1 1 1 1
//     . . . . . . . . .
//
// A work item is a (lane, part, group). On matrix units a warp has 32 channels, which are its group, and a part of
// the pixels; each half of it filters one patch. Otherwise there is one group, a lane has four channels, and a part is
// a patch.
//
// Round a small image most of the halo is padding. A `lazy` tile takes only images that fit in it, and expands only
// their own pixels.
#pragma once

#include "contract/matrix_unit.h"

namespace halops::contract {

struct Expansion {
    constexpr explicit Expansion(const Tile& tile)
        : halo_columns((tile.columns - 1) * tile.stride + tile.kernel),
          halo_rows((tile.rows - 1) * tile.stride + tile.kernel),
          expanded_columns(tile.lazy ? tile.columns * tile.stride : halo_columns),
          expanded_rows(tile.lazy ? tile.rows * tile.stride : halo_rows),
          most_padding(tile.kernel - tile.stride),
          pixels(tile.columns * tile.rows),
          patches(pixels / (tile.patch_columns * tile.patch_rows)),
          vector(tile.matrix ? 2 : 4),
          lanes(tile.matrix ? kWarp : tile.depth / vector),
          parts(tile.matrix ? patches / 2 : patches),
          groups(tile.matrix ? tile.depth / kWarp : 1),
          turn_pixels(parts * (tile.matrix ? kFragmentPixels : 1)),
          turns((expanded_columns * expanded_rows - 1) / turn_pixels + 1),
          held_pixels(tile.lazy ? ((turns * turn_pixels - 1) / expanded_columns + 1 + most_padding) * halo_columns
                                : turns * turn_pixels) {}

    constexpr int items() const { return lanes * parts * groups; }

    int halo_columns, halo_rows;
    int expanded_columns, expanded_rows;  // The halo, or the largest image of a `lazy` tile.
    int most_padding;                     // Before such an image.
    int pixels, patches;                  // Of the tile.
    int vector;                           // The channels that a work item filters.
    int lanes, parts, groups;
    int turn_pixels, turns;  // In a turn each part expands one pixel, or on matrix units a fragment.
    int held_pixels;         // In local memory: the halo's, and those that fill the last turn.
};

// The same for the 1x1 convolution that ends an inverted residual, of which a work group has `channels` outputs. On
// matrix units each warp takes 32 of them, for a share of the tile.
struct Projection {
    constexpr explicit Projection(const Tile& tile)
        : across(tile.channels / (tile.matrix ? kWarp : 4 * Expansion(tile).lanes)),
          shares(tile.matrix ? Expansion(tile).items() / kWarp / across : Expansion(tile).parts),
          turns((Expansion(tile).pixels - 1) / (shares * (tile.matrix ? kFragmentPixels : 1)) + 1) {}

    int across;  // The warps along the output channels, or otherwise a lane's vectors of them.
    int shares;  // How many ways the tile's pixels are split.
    int turns;   // The pixels of a share, or on matrix units its fragments.
};

}  // namespace halops::contract
