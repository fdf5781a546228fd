// Pooling: how it runs. One work item walks one window, for a vector of channels or for one.
#include "schedules/pooling.h"

#include "schedules/elementwise.h"

namespace halops::schedules {

using namespace Halide;

void pooling(const std::vector<Func>& reductions, Func output, const Buffers& buffers, const Parameters& parameters) {
    const Tile tile = parameters.tile();
    const DataType type = parameters.type;
    if (type != DataType::f32 && type != DataType::f16 && type != DataType::u8)
        throw std::invalid_argument("type: this generator does not take it");
    if (parameters.storage.value() != WeightStorage::buffer)
        throw std::invalid_argument("storage: pooling has no weights");
    if (tile.channels > 1 && !(tile.aligned_input && tile.aligned_output && parameters.layout.value() == Layout::nhwc))
        throw std::invalid_argument("channels: more than 1 needs aligned_input, aligned_output and layout=nhwc");

    const Var c = output.args()[0], x = output.args()[1], y = output.args()[2];
    const Var lane("lane"), column("column"), row("row"), thread("thread");
    constrain(buffers, parameters, tile.channels);
    output.split(c, c, lane, tile.channels, TailStrategy::RoundUp)
        .tile(x, y, column, row, 1, 1, TailStrategy::GuardWithIf);
    number_work_items(output.reorder(lane, column, row, c, x, y), thread, parameters);
    spread_lanes(output.unroll(column).unroll(row), lane, tile.channels > 1);
    for (Func reduction : reductions) {
        reduction.compute_at(output, thread).store_in(MemoryType::Register);
        reduction.bound_extent(c, tile.channels).bound_extent(x, 1).bound_extent(y, 1);
        spread_lanes(reduction, c, tile.channels > 1);
        spread_lanes(reduction.update(), c, tile.channels > 1);
    }
}

}  // namespace halops::schedules
