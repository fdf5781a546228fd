// One work item walks one window, for one vector of channels, and the cache serves what neighbouring windows share.
// With a fixed window it makes a tile of outputs instead. It then reads each input under the tile once, and has all
// those reads in flight together.
#include "schedules/pooling.h"

namespace halops::schedules {

using namespace Halide;

int pooling_lanes(const Parameters& parameters) {
    check_rule(parameters.tile.kernel == 0 || (parameters.type == DataType::f16 && !parameters.tile.input_image),
               "kernel: in pooling, only for f16 that is read from a buffer");
    return elementwise_lanes(parameters, bytes | input_images | fixed_window);
}

void pooling(compiler::Kernel& kernel, const std::vector<Func>& reductions, const Parameters& parameters) {
    const int lanes = parameters.tile.channels;
    const std::vector<Var> at = kernel.output.args();
    const Var& c = at[0];
    const Var lane("lane"), column("column"), row("row");
    take_channels(kernel, lane, lanes);
    // Halide finds an item's one pixel only if the loops that it fuses have been split.
    kernel.output.tile(at[1], at[2], column, row, 1, 1, kOverhang).reorder(lane, column, row, c, at[1], at[2]);
    const LoopLevel per_item = number_work_items(kernel.output, parameters);
    for (Func reduction : reductions) {
        reduction.compute_at(per_item).store_in(MemoryType::Register).bound_extent(c, lanes).vectorize(c);
        for (size_t axis = 1; axis < 4; ++axis) reduction.bound_extent(reduction.args()[axis], 1);
        reduction.update().vectorize(c);
    }
}

void pooling_in_tiles(compiler::Kernel& kernel, const std::vector<Func>& stages, const Parameters& parameters) {
    const Tile& tile = parameters.tile;
    const std::vector<Var> at = kernel.output.args();
    const Var lane("lane"), column("column"), row("row");
    take_channels(kernel, lane, tile.channels);
    kernel.output.tile(at[1], at[2], column, row, tile.columns, tile.rows, kOverhang)
        .reorder(lane, column, row, at[0], at[1], at[2])
        .unroll(column)
        .unroll(row);
    const LoopLevel per_item = number_work_items(kernel.output, parameters);
    for (Func stage : stages) {
        stage.compute_at(per_item).store_in(MemoryType::Register).bound_extent(at[0], tile.channels);
        stage.bound_extent(at[3], 1).vectorize(at[0]).unroll(at[1]).unroll(at[2]);
    }
}

}  // namespace halops::schedules
