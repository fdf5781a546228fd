// A post-op chain on its own: what is computed. Each array has its own type, and repeats where it is broadcast.
#include "generators/post_ops.h"
#include "generators/walk.h"
#include "schedules/turns.h"

namespace halops::generators {
namespace {

void post_ops(Kernel& kernel, const Parameters& parameters) {
    const int lanes = schedules::elementwise_lanes(parameters, 0);
    schedules::TurnStages stages(parameters.tile);
    const Expr vectors = Kernel::scalar("vectors");
    const auto array = [&](const char* name) {
        return WalkedArray(name, lanes, stages.lane, stages.vector(), stages.vector() < vectors);
    };

    stages.result(stages.at()) = apply_post_ops(kernel, array("input").read_number(),
                                                [&](const char* operand) { return array(operand).read_number(); });
    stages.store(stages.at()) = array("output").write_number(stages.result(stages.at()));

    schedules::in_turns(kernel, stages, vectors);
}

const Generator kPostOps("post_ops", post_ops);

}  // namespace
}  // namespace halops::generators
