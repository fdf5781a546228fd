// One work item reads its own tile's operands, four terms at a time, straight from the cache. It needs no barrier and
// no local memory, which is the form for Mali and Adreno, and for short sums.
#include "schedules/convolution/blocks.h"

namespace halops::schedules {

using namespace Halide;

LoopLevel add_from_cache(Blocks& blocks, Func partial) {
    const Tile& tile = blocks.tile;
    const Var o = blocks.o, pixel = blocks.pixel, lane = blocks.lane;
    blocks.hold_in_item(partial, blocks.per_item, tile.channels, tile.columns);
    partial.update()
        .split(o, o, lane, 4, kOverhang)
        .reorder(lane, pixel, o, blocks.term_lane, blocks.step_quad, blocks.step)
        .vectorize(lane)
        .unroll(o)
        .unroll(pixel)
        .unroll(blocks.term_lane)
        .unroll(blocks.step_quad);

    LoopLevel per_quad(partial, blocks.step_quad);
    blocks.patch.bound_extent(blocks.k, 4).bound_extent(pixel, tile.columns).bound_extent(blocks.group, 1);
    blocks.patch.compute_at(per_quad).store_in(MemoryType::Register);
    blocks.patch.split(blocks.k, blocks.k, lane, 4, kOverhang).vectorize(lane).unroll(blocks.k).unroll(pixel);
    // Each quad of weights is read just before its products, as Mesa's compilers hold whatever is read early.
    blocks.weight.compute_at(partial, o).store_in(MemoryType::Register).bound_extent(o, 4).vectorize(o);
    return per_quad;
}

}  // namespace halops::schedules
