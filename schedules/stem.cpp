// A work group reads the patch under its tile once, with all of an item's reads in flight together, and leaves it in
// local memory as halves. Each warp then takes some of the tile's pixels through all the output channels, a slab at a
// time. It gathers its fragments from the patch, and reads the weights from the cache.
#include "schedules/stem.h"

#include "contract/stem.h"
#include "schedules/attention/stages.h"

namespace halops::schedules {

using namespace Halide;

void check_stem(const Parameters& parameters) {
    const Tile& tile = parameters.tile;
    check_abilities(parameters, words | patches);
    check_rule(parameters.type == DataType::f16 && tile.matrix && tile.aligned_output,
               "type, matrix, aligned_output: a stem is f16, and needs both");
    check_rule(tile.channels == contract::kFragmentChannels || tile.channels % contract::kStemBlock == 0,
               "channels: 16, or a multiple of 32");
    check_rule(tile.patch_columns % contract::kFragmentPixels == 0 && tile.columns % tile.patch_columns == 0,
               "patch_columns: a multiple of 8 that divides columns");
}

void stem(StemStages& s, const Tile& tile) {
    const int lanes = contract::stem_lanes(tile), ms = tile.channels / contract::kFragmentChannels,
              ns = tile.columns / contract::kFragmentPixels, runs = 2 * ms / lanes;
    s.store.vectorize(s.e).unroll(s.m).unroll(s.odd).unroll(s.n).gpu_threads(s.lane, s.warp).gpu_blocks(s.block);

    s.patch.compute_at(s.store, s.block)
        .store_in(MemoryType::GPUShared)
        .bound(s.e, 0, 2)
        .bound(s.item, 0, contract::stem_items(tile))
        .bound(s.turn, 0, tile.depth)
        .split(s.item, s.warp, s.lane, contract::kWarp)
        .reorder(s.e, s.turn, s.lane, s.warp)
        .vectorize(s.e)
        .unroll(s.turn)
        .gpu_threads(s.lane, s.warp);
    const LoopLevel per_item(s.patch, s.lane);
    in_registers(s.elements, per_item, scalars, {contract::kStemChannels, tile.depth}).bound_extent(s.item, 1);
    in_registers(s.words, per_item, scalars, {2, tile.depth}).bound_extent(s.item, 1);

    const LoopLevel per_slab(s.store, s.slab);
    const RVar chunk = s.sum.rvars()[0];
    in_registers(s.bias, per_slab, vectors, {lanes, runs});
    in_registers(s.start, per_slab, scalars, {4, ms});
    in_registers(s.sum, per_slab, vectors, {4, ms, ns});
    s.sum.update().reorder(s.e, s.m, s.n, chunk).vectorize(s.e).unroll(s.m).unroll(s.n);
    in_registers(s.a, {s.sum, chunk}, vectors, {4, 2, ms});
    in_registers(s.b, {s.sum, chunk}, scalars, {4, ns});
    in_registers(s.pixel, per_slab, scalars, {lanes, runs, 2, ns});
    // Results come before their stores, which may overwrite an operand, so that the operands' reads can overlap.
    in_registers(s.result, per_slab, vectors, {lanes, runs, 2, ns});
}

}  // namespace halops::schedules
