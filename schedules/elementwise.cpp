// Operators with no reduction: how they run.
#include "schedules/elementwise.h"

namespace halops::schedules {

using namespace Halide;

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
