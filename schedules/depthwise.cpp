// Depthwise convolution: how it runs.
//
// One work item holds a patch of outputs for a few channels in registers. With a fixed window it reads each input under
// the patch once, so neighbouring outputs share their loads; with any other they share only the weights. Neighbouring
// work items take neighbouring addresses: channels in NHWC, columns in NCHW.
#include "schedules/depthwise.h"

#include "schedules/elementwise.h"

namespace halops::schedules {

using namespace Halide;

namespace {

Func hold(Func stage, const LoopLevel& level, int channels, bool as_vector) {
    const std::vector<Var> at = stage.args();
    stage.compute_at(level).store_in(MemoryType::Register).bound_extent(at[0], channels).unroll(at[1]).unroll(at[2]);
    spread_lanes(stage, at[0], as_vector && channels > 1);
    return stage;
}

}  // namespace

void sum_windows_in_registers(DepthwiseStages& stages, const LoopLevel& level, const Tile& tile) {
    auto& [c, x, y, n, tap, source, filter, sum, result] = stages;
    hold(sum, level, tile.channels, tile.aligned_input).bound_extent(x, tile.columns).bound_extent(y, tile.rows);

    Stage accumulate = sum.update().reorder(c, x, y, tap.x, tap.y).unroll(x).unroll(y);
    spread_lanes(accumulate, c, tile.aligned_input && tile.channels > 1);
    if (tile.kernel == 0) {
        hold(filter, LoopLevel(sum, tap.x), tile.channels, true);
    } else {
        accumulate.unroll(tap.x);
        if (!tile.row_by_row) accumulate.unroll(tap.y);
        hold(source, tile.row_by_row ? LoopLevel(sum, tap.y) : level, tile.channels, tile.aligned_input);
        hold(filter, LoopLevel(sum, tap.y), tile.channels, true);
    }
}

void depthwise(DepthwiseStages& stages, Func output, const Buffers& buffers, const Parameters& parameters) {
    const Tile tile = parameters.tile();
    const Var c = stages.c, x = stages.x, y = stages.y, lane("lane"), column("column"), row("row"), thread("thread");

    constrain(buffers, parameters, tile.channels);
    OutputImageParam output_buffer = buffers.output;
    output_buffer.dim(0).set_extent(output_buffer.dim(0).extent() / tile.channels * tile.channels);

    output.split(c, c, lane, tile.channels, TailStrategy::RoundUp)
        .tile(x, y, column, row, tile.columns, tile.rows, TailStrategy::GuardWithIf);
    output.reorder(lane, column, row, c, x, y);
    number_work_items(output, thread, parameters);
    spread_lanes(output.unroll(column).unroll(row), lane, tile.aligned_output && tile.channels > 1);

    // All of the patch's results come before its first store, which may overwrite an operand.
    const LoopLevel per_item(output, thread);
    hold(stages.result, per_item, tile.channels, tile.aligned_output)
        .bound_extent(x, tile.columns)
        .bound_extent(y, tile.rows);
    sum_windows_in_registers(stages, per_item, tile);
}

}  // namespace halops::schedules
