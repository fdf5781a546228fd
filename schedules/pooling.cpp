// One work item walks one window, for one vector of channels. Neighbouring windows overlap little, and the cache serves
// what they share.
#include "schedules/pooling.h"

namespace halops::schedules {

using namespace Halide;

void pooling(lowering::Kernel& kernel, const std::vector<Func>& reductions, const Parameters& parameters) {
    const int lanes = parameters.tile.channels;
    const Var c = kernel.output.args()[0];
    take_channels(kernel, Var("lane"), lanes);
    const LoopLevel per_item = number_work_items(kernel.output, parameters);
    for (Func reduction : reductions) {
        reduction.compute_at(per_item).store_in(MemoryType::Register).bound_extent(c, lanes).vectorize(c);
        for (size_t axis = 1; axis < 4; ++axis) reduction.bound_extent(reduction.args()[axis], 1);
        reduction.update().vectorize(c);
    }
}

}  // namespace halops::schedules
