// Operators with no reduction: how they run.
#include "schedules/elementwise.h"

namespace halops::schedules {

using namespace Halide;

void number_work_items(Func output, const Var& thread, const Parameters& parameters) {
    const Var c = output.args()[0], x = output.args()[1], y = output.args()[2], n = output.args()[3];
    const Var item("item"), block("block");
    if (parameters.layout.value() == Layout::nhwc) {
        output.fuse(c, x, item).fuse(item, y, item);
    } else {
        output.reorder(x, y, c).fuse(x, y, item).fuse(item, c, item);
    }
    output.fuse(item, n, item).gpu_tile(item, block, thread, parameters.tile().threads, TailStrategy::GuardWithIf);
    output.never_partition_all();
}

// One work item takes a vector of channels, or one element.
void elementwise(Func output, const Buffers& buffers, const Parameters& parameters) {
    const int lanes = parameters.tile().channels;
    const Var c = output.args()[0], lane("lane");
    constrain(buffers, parameters, lanes);
    spread_lanes(output.split(c, c, lane, lanes, TailStrategy::RoundUp), lane, lanes > 1);
    number_work_items(output, Var("thread"), parameters);
}

// One work item moves one weight. Packing runs once per layer, so it is kept small rather than fast.
void packing(Func output, const ImageParam& input, const Parameters& parameters) {
    const Var item("item"), block("block"), thread("thread");
    constrain_origin(input);
    constrain_origin(output.output_buffer());
    output.fuse(output.args()[0], output.args()[1], item)
        .gpu_tile(item, block, thread, parameters.tile().threads, TailStrategy::GuardWithIf)
        .never_partition_all();
}

}  // namespace halops::schedules
