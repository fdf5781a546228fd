// One work item reads its share of a step's operands for the whole group, and puts them in local memory. Each is then
// read from global memory once for a block rather than once for a tile, which pays where local memory is fast.
#include "schedules/convolution/blocks.h"

namespace halops::schedules {

using namespace Halide;

namespace {

LoopLevel stage_operands(Blocks& blocks, const LoopLevel& per_step) {
    const Var o = blocks.o, k = blocks.k, pixel = blocks.pixel, lane = blocks.lane, in_patch("in_patch");
    blocks.patch.bound_extent(k, blocks.step_terms())
        .bound_extent(pixel, blocks.block_pixels())
        .bound_extent(blocks.group, 1);
    blocks.weight.bound_extent(k, blocks.step_terms())
        .bound_extent(o, blocks.block_channels())
        .bound_extent(blocks.group, 1);

    blocks.weight.compute_at(per_step).store_in(MemoryType::GPUShared).split(o, o, lane, 4, kOverhang).vectorize(lane);
    blocks.deal_flat(blocks.weight, o, k);

    // An odd number of quads per pixel puts neighbouring pixels on different banks.
    Func patch = blocks.patch.compute_at(per_step).store_in(MemoryType::GPUShared);
    patch.align_storage(k, (blocks.step_terms() / 4 | 1) * 4)
        .split(k, k, lane, 4, kOverhang)
        .split(pixel, pixel, in_patch, blocks.tile.patch_columns * blocks.tile.patch_rows, kOverhang)
        .reorder(lane, in_patch, k, pixel)
        .vectorize(lane)
        .unroll(in_patch);
    return {patch, blocks.is_nhwc ? blocks.deal_flat(patch, k, pixel) : blocks.deal_flat(patch, pixel, k)};
}

}  // namespace

LoopLevel add_from_local_memory(Blocks& blocks, Func partial) {
    blocks.hold_across_block(partial);
    Stage accumulate = partial.update();
    const auto items = blocks.deal_tiles(accumulate);
    std::vector<VarOrRVar> order = {blocks.lane,      blocks.tile_quad, blocks.tile_pixel, blocks.term_lane,
                                    blocks.step_quad, items[0],         items[1]};
    if (blocks.tile.slices > 1) order.emplace_back(blocks.slice);
    order.insert(order.end(), {blocks.step, blocks.group});
    accumulate.reorder(order).unroll(blocks.term_lane).unroll(blocks.step_quad);
    if (blocks.tile.slices > 1) {
        accumulate.gpu_threads(blocks.slice);
        partial.reorder(blocks.slice, blocks.group).gpu_threads(blocks.slice);
    }
    return stage_operands(blocks, {partial, blocks.step});
}

}  // namespace halops::schedules
