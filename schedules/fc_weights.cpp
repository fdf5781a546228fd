// Fully-connected weight conversion: how it runs.
//
// With the outputs innermost (order ko, which is NHWC here) whole rows move, so it is a copy. With them outermost each
// row is a small transpose: a work group reads a square along one digit into local memory and writes it along the
// other.
#include "schedules/fc_weights.h"

#include "schedules/elementwise.h"

namespace halops::schedules {

using namespace Halide;

void fc_weights(FcWeightsStages& stages, const Buffers& buffers, const Parameters& parameters) {
    auto& [o, low, high, n, source, output] = stages;
    const Tile tile = parameters.tile();
    if (!tile.local) return elementwise(output, buffers, parameters);

    const Var x("x"), y("y"), turn_x("turn_x"), turn_y("turn_y"), block("block");
    const int width = tile.threads * tile.columns;
    const int height = tile.pixel_threads * tile.rows;
    const auto deal = [&](Func stage, const Var& fast, const Var& slow, TailStrategy tail) {
        stage.split(fast, turn_x, x, tile.threads, tail)
            .split(slow, turn_y, y, tile.pixel_threads, tail)
            .reorder(turn_x, turn_y, x, y)
            .unroll(turn_x)
            .unroll(turn_y)
            .gpu_threads(x, y)
            .never_partition_all();
    };

    constrain(buffers, parameters, 1);
    const Var in_low("in_low"), in_high("in_high");
    output.tile(low, high, in_low, in_high, width, height, TailStrategy::GuardWithIf)
        .reorder(in_low, in_high, low, high, o, n)
        .fuse(low, high, block)
        .fuse(block, o, block)
        .fuse(block, n, block)
        .gpu_blocks(block);
    deal(output, in_low, in_high, TailStrategy::GuardWithIf);

    // An odd pitch puts a column's elements on different banks.
    source.compute_at(output, block).store_in(MemoryType::GPUShared).align_storage(low, height | 1);
    source.bound_extent(o, 1).bound_extent(low, height).bound_extent(high, width).bound_extent(n, 1);
    deal(source, low, high, TailStrategy::RoundUp);
}

}  // namespace halops::schedules
