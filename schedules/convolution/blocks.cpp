// A work group takes a block of channels by pixels, and each of its items a tile of that block.
#include "schedules/convolution/blocks.h"

namespace halops::schedules {

using namespace Halide;

Blocks::Blocks(const ConvolutionStages& stages, const Parameters& parameters)
    : ConvolutionStages(stages), tile(parameters.tile), is_nhwc(parameters.is_nhwc()) {
    const Var channel_block("channel_block"), pixel_block("pixel_block");
    store.tile(o, pixel, channel_block, pixel_block, o, pixel, block_channels(), block_pixels(), kOverhang)
        .fuse(channel_block, pixel_block, block)
        .fuse(block, group, block)
        .gpu_blocks(block);
}

// With local memory a tile's elements lie a whole row of items apart, which keeps neighbouring items on neighbouring
// banks and addresses.
std::array<Var, 2> Blocks::deal_tiles(Stage stage) const {
    const Var channel_item("channel_item"), pixel_item("pixel_item");
    stage.split(o, o, lane, 4, kOverhang);
    if (tile.local) {
        stage.split(o, tile_quad, channel_item, tile.threads, kOverhang)
            .split(pixel, tile_pixel, pixel_item, tile.pixel_threads, kOverhang);
    } else {
        stage.split(o, channel_item, tile_quad, tile.channels / 4, kOverhang)
            .split(pixel, pixel_item, tile_pixel, tile.columns, kOverhang);
    }
    std::array<Var, 2> items = is_nhwc ? std::array{channel_item, pixel_item} : std::array{pixel_item, channel_item};
    stage.reorder(lane, tile_quad, tile_pixel, items[0], items[1]).vectorize(lane).unroll(tile_quad).unroll(tile_pixel);
    stage.gpu_threads(items[0], items[1]);
    return items;
}

Var Blocks::deal_flat(Stage stage, const Var& inner, const Var& outer) const {
    Var turn("turn");
    const Var flat("flat"), item("item"), x("item_x"), yz("item_yz"), y("item_y"), z("item_z");
    stage.reorder(inner, outer)
        .fuse(inner, outer, flat)
        .split(flat, turn, item, tile.threads * tile.pixel_threads * tile.slices, TailStrategy::GuardWithIf)
        .split(item, yz, x, is_nhwc ? tile.threads : tile.pixel_threads, TailStrategy::GuardWithIf)
        .split(yz, z, y, is_nhwc ? tile.pixel_threads : tile.threads, TailStrategy::GuardWithIf)
        .reorder(turn, x, y, z)
        .unroll(turn)
        .gpu_threads(x, y, z);
    return turn;
}

Func Blocks::span(Func stage, int channels, int pixels) const {
    return stage.bound_extent(o, channels).bound_extent(pixel, pixels).bound_extent(group, 1);
}

void Blocks::hold_across_block(const Func& stage) const {
    deal_tiles(span(stage, block_channels(), block_pixels()).compute_at(per_block()).store_in(MemoryType::Register));
}

void Blocks::hold_in_item(const Func& stage, const LoopLevel& level, int channels, int pixels) const {
    span(stage, channels, pixels).compute_at(level).store_in(MemoryType::Register);
    Func(stage).split(o, o, lane, 4, kOverhang).vectorize(lane).unroll(o).unroll(pixel);
}

// All of a tile's results come before its first store, which may overwrite an operand.
void store_tiles(Blocks& blocks, bool by_channel) {
    blocks.per_item.set({blocks.store, blocks.deal_tiles(blocks.store)[0]});
    if (blocks.tile.local) {
        blocks.hold_across_block(blocks.result);
    } else {
        blocks.hold_in_item(blocks.result, blocks.per_item, blocks.tile.channels, blocks.tile.columns);
        if (by_channel) blocks.result.unroll(blocks.lane).reorder(blocks.pixel, blocks.lane, blocks.o);
    }
}

}  // namespace halops::schedules
