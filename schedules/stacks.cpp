// A depthwise work group takes a stack of patches, one above another, for a block of channels. Patches overlap by most
// of a large window's rows, which the group then fetches only once.
#include "schedules/stacks.h"

#include "contract/stacks.h"

namespace halops::schedules {
namespace {

using namespace Halide;

LoopLevel through_cache(DepthwiseStages& stages, const Tile& tile) {
    const Var across("across");
    stages.store.split(stages.c, stages.c, across, tile.threads, TailStrategy::GuardWithIf);
    return number_work_items(stages.store, {across, stages.y, stages.x, stages.c, stages.n}, tile.threads * tile.stack);
}

// The group first copies all of its inputs to local memory, widened and padded. Its items then read them
// with no guards.
LoopLevel through_local_memory(DepthwiseStages& stages, const Tile& tile) {
    const Var c = stages.c, x = stages.x, y = stages.y;
    const Var across("across"), down("down"), block("block"), quad("quad"), place("place"), turn("turn");
    stages.store.split(c, c, across, tile.threads, kOverhang)
        .split(y, y, down, tile.stack, kOverhang)
        .reorder(across, down, c, x, y, stages.n)
        .fuse(c, x, block)
        .fuse(block, y, block)
        .fuse(block, stages.n, block)
        .gpu_blocks(block)
        .gpu_threads(across, down);

    const auto under = [&](int outputs) { return (outputs - 1) * tile.stride + tile.kernel; };
    Func staged = stages.source.compute_at(stages.store, block).store_in(MemoryType::GPUShared);
    staged.bound_extent(c, tile.channels * tile.threads)
        .bound_extent(x, under(tile.columns))
        .bound_extent(y, under(tile.rows * tile.stack))
        .bound_extent(stages.n, 1);
    staged.split(c, c, quad, contract::kStagedLanes, kOverhang)
        .vectorize(quad)
        .fuse(c, x, place)
        .fuse(place, y, place)
        .split(place, turn, place, tile.threads * tile.stack, TailStrategy::GuardWithIf)
        .split(place, down, across, tile.threads, TailStrategy::GuardWithIf)
        .reorder(turn, across, down)
        .unroll(turn)
        .gpu_threads(across, down);
    stages.source = staged.in();
    return {stages.store, across};
}

}  // namespace

void check_stack(const Parameters& parameters) {
    const Tile& tile = parameters.tile;
    check_rule(!contract::stages_inputs(tile) || (parameters.is_float() && !tile.fast && tile.aligned_input &&
                                                  tile.channels <= contract::kStagedLanes &&
                                                  tile.threads * tile.channels % contract::kStagedLanes == 0),
               "local: a stack needs exact floats, aligned_input, at most 4 channels, and a multiple of 4 in a group");
}

LoopLevel in_stacks(DepthwiseStages& stages, const Tile& tile) {
    return contract::stages_inputs(tile) ? through_local_memory(stages, tile) : through_cache(stages, tile);
}

}  // namespace halops::schedules
