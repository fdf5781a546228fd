// One work item takes every few quads of its tile's terms, and its neighbours the others. They add their parts up
// through local memory. A small output with long sums would otherwise leave most of the device idle.
#include "schedules/convolution/blocks.h"

namespace halops::schedules {

using namespace Halide;

Func split_terms(Blocks& blocks) {
    const RVar in_step("in_step"), slice("term_slice");
    Stage accumulate = blocks.sum.update();
    accumulate.split(blocks.term.x, blocks.step, in_step, blocks.step_terms())
        .split(in_step, in_step, blocks.term_lane, 4);
    if (blocks.tile.slices > 1)
        return accumulate.split(in_step, blocks.step_quad, slice, blocks.tile.slices).rfactor(slice, blocks.slice);
    accumulate.rename(in_step, blocks.step_quad);
    return blocks.sum;
}

void add_slices_and_store(Blocks& blocks, Func partial) {
    const Var o = blocks.o, pixel = blocks.pixel, lane = blocks.lane;
    Func parts = partial.in();
    blocks.span(parts, blocks.block_channels(), blocks.block_pixels())
        .compute_at(blocks.per_block())
        .store_in(MemoryType::GPUShared);
    blocks.per_item.set({parts, blocks.deal_tiles(parts)[0]});
    parts.reorder(blocks.slice, blocks.group).gpu_threads(blocks.slice);

    Func store = blocks.store.split(o, o, lane, 4, kOverhang).vectorize(lane);
    const LoopLevel per_quad(store,
                             blocks.is_nhwc ? blocks.deal_flat(store, o, pixel) : blocks.deal_flat(store, pixel, o));
    blocks.hold_in_item(blocks.result, per_quad, 4, 1);
    blocks.hold_in_item(blocks.sum, per_quad, 4, 1);
    blocks.sum.update().vectorize(o).unroll(blocks.sum.rvars()[0]);
}

}  // namespace halops::schedules
