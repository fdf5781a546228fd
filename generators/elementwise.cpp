// A post-op chain on its own: what is computed. Indices are (channel, x, y, batch).
#include "schedules/elementwise.h"

#include "generators/post_ops.h"

namespace halops::generators {
namespace {

void post_ops(Kernel& kernel, const Parameters& parameters) {
    const int lanes = schedules::elementwise_lanes(parameters, 0);
    const Tensor input = Tensor::input(kernel, parameters, lanes), output = Tensor::output(kernel, parameters, lanes);
    const Var c("c"), x("x"), y("y"), n("n");
    const Tensor::At at = {c, x, y, n};
    const Expr inside = output.contains(at, 3);
    Func store("store");

    const Expr value = widen(parameters.type, input.read_if(inside, at));
    store(c, x, y, n) = output.write_if(
        inside, at, narrow(parameters.type, apply_post_ops(kernel, parameters, output, value, at, inside)));

    kernel.launch_over(store, output.extents());
    schedules::elementwise(kernel, parameters);
}

const Generator kPostOps("post_ops", post_ops);

}  // namespace
}  // namespace halops::generators
