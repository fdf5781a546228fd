// Depthwise convolution: how it runs.
//
// One work item holds a patch of outputs for a few channels in registers. With a fixed window it reads each input under
// the patch once, so neighbouring outputs share their loads; with any other they share only the weights. Neighbouring
// work items take neighbouring addresses: channels in NHWC, columns in NCHW.
#include "schedules/depthwise.h"

#include "schedules/elementwise.h"

namespace halops::schedules {

using namespace Halide;

void depthwise(DepthwiseStages& stages, const Buffers& buffers, const Parameters& parameters) {
    auto& [c, x, y, n, tap, source, filter, sum, result, output] = stages;
    const Tile tile = parameters.tile();
    const Var lane("lane"), column("column"), row("row"), thread("thread");
    const bool vector_input = tile.aligned_input && tile.channels > 1;
    const bool vector_output = tile.aligned_output && tile.channels > 1;

    constrain(buffers, parameters, tile.channels);
    OutputImageParam output_buffer = buffers.output;
    output_buffer.dim(0).set_extent(output_buffer.dim(0).extent() / tile.channels * tile.channels);

    output.split(c, c, lane, tile.channels, TailStrategy::RoundUp)
        .tile(x, y, column, row, tile.columns, tile.rows, TailStrategy::GuardWithIf);
    output.reorder(lane, column, row, c, x, y);
    number_work_items(output, thread, parameters);
    spread_lanes(output.unroll(column).unroll(row), lane, vector_output);

    const auto hold = [&, c = c, x = x, y = y](Func stage, const LoopLevel& level, bool as_vector) {
        stage.compute_at(level).store_in(MemoryType::Register).bound_extent(c, tile.channels).unroll(x).unroll(y);
        spread_lanes(stage, c, as_vector);
        return stage;
    };

    // All of the patch's results come before its first store, which may overwrite an operand.
    const LoopLevel per_item(output, thread);
    hold(result, per_item, vector_output).bound_extent(x, tile.columns).bound_extent(y, tile.rows);
    hold(sum, per_item, vector_input).bound_extent(x, tile.columns).bound_extent(y, tile.rows);

    Stage accumulate = sum.update().reorder(c, x, y, tap.x, tap.y).unroll(x).unroll(y);
    spread_lanes(accumulate, c, vector_input);
    if (tile.kernel == 0) {
        hold(filter, LoopLevel(sum, tap.x), tile.channels > 1);
    } else {
        accumulate.unroll(tap.x);
        if (!tile.row_by_row) accumulate.unroll(tap.y);
        hold(source, tile.row_by_row ? LoopLevel(sum, tap.y) : per_item, vector_input);
        hold(filter, LoopLevel(sum, tap.y), tile.channels > 1);
    }
}

}  // namespace halops::schedules
