// The loops that the ideas of direct convolution's schedule share. Channels and terms go in vectors of four: a quad.
#pragma once

#include <array>

#include "schedules/convolution/convolution.h"

namespace halops::schedules {

struct Blocks : ConvolutionStages {
    // Gives each work group a block of the output.
    Blocks(const ConvolutionStages& stages, const Parameters& parameters);

    int block_channels() const { return tile.channels * tile.threads; }
    int block_pixels() const { return tile.columns * tile.pixel_threads; }
    int step_terms() const { return tile.depth * tile.slices; }
    Halide::LoopLevel per_block() const { return {store, block}; }

    // Deals a block's (o, pixel) out to the work items, a tile each. Returns the items' loops, fastest first.
    std::array<Halide::Var, 2> deal_tiles(Halide::Stage stage) const;
    // Deals two loops out to all the work items in turn. Returns the loop over the turns.
    Halide::Var deal_flat(Halide::Stage stage, const Halide::Var& inner, const Halide::Var& outer) const;

    // Fixes the extents of a stage over (o, pixel, group).
    Halide::Func span(Halide::Func stage, int channels, int pixels) const;
    // A stage that spans the block, yet whose elements stay in the registers of the item that computes them.
    void hold_across_block(const Halide::Func& stage) const;
    void hold_in_item(const Halide::Func& stage, const Halide::LoopLevel& level, int channels, int pixels) const;

    Tile tile;
    bool is_nhwc;
    Halide::LoopLevel per_item;
    Halide::Var block{"block"}, lane{"lane"}, slice{"slice"}, tile_quad{"tile_quad"}, tile_pixel{"tile_pixel"};
    Halide::RVar step{"step"}, step_quad{"step_quad"}, term_lane{"term_lane"};
};

// Cuts the sum into steps. Returns the Func whose update does the multiplying: the sum, or one part of it per slice.
Halide::Func split_terms(Blocks& blocks);

// Each returns the loop in which a work item makes a quad of `patch` for one patch of pixels.
Halide::LoopLevel add_from_cache(Blocks& blocks, Halide::Func partial);
Halide::LoopLevel add_from_local_memory(Blocks& blocks, Halide::Func partial);

void store_tiles(Blocks& blocks, bool by_channel);
void add_slices_and_store(Blocks& blocks, Halide::Func partial);

}  // namespace halops::schedules
