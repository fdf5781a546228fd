// A 1x1 convolution that expands the channels, and the depthwise convolution after it: what is computed. Two operators
// go on from there. contract/expansion.h explains the terms.
#pragma once

#include "generators/filter.h"
#include "generators/window.h"
#include "schedules/expansion/expansion.h"

namespace halops::generators {

// Which tile of the output a block has. Several blocks share a tile, each with a run of channels.
struct TileOfBlock {
    TileOfBlock(Kernel& kernel, const Tensor& output, const Tile& tile, const Expr& runs, const Var& block);

    Expr run, left, top, image;
    Expr blocks;  // Of the whole launch.
};

// What a work item filters.
struct OwnPatch {
    OwnPatch(const Tile& tile, const Expr& lane, const Expr& part, const Expr& group);

    Expr channel;    // Its first, within the step.
    Expr left, top;  // Within the tile.
};

// Defines the stages up to `filtered`, for the expanded channels from `run * depth` on. Past the last channel their
// values mean nothing.
void expand_and_filter(Kernel& kernel, schedules::ExpansionStages& stages, const Parameters& parameters,
                       const TileOfBlock& place, const Expr& run);

// Whether a vector of the expanded channels exists.
Expr has_expanded(Kernel& kernel, const Expr& channel);

// Two floats as a word of halves, which is zero unless it is `wanted`.
Expr word_of_halves(const Expr& wanted, const Expr& low, const Expr& high);

// The weights and the bias of a layer that stays off the matrix units, whatever the others do.
PackedFilter plain_layer(Kernel& kernel, Parameters parameters, const std::string& prefix);

Meanings expansion_meanings();

}  // namespace halops::generators
