// pooling whose one window is the whole image   becomes   a mean or a maximum over the pixels
#include "runtime/ir/operations/reduce.h"
#include "runtime/ir/operations/sampling.h"
#include "runtime/passes/passes.h"

namespace halops::ir {

void reduce_whole_images(Graph& graph, const Node& node) {
    const auto* pool = node.as<Pool>();
    if (pool == nullptr || !is_float(node.inputs[0].type)) return;
    const Dims image = dims_of(node.inputs[0].shape, pool->layout),
               result = dims_of(node.outputs[0].shape, pool->layout);
    const auto& [kernel, stride, dilation, padding, rounding, starts_inside] = pool->window;
    if (result.h * result.w != 1 || kernel.h != image.h || kernel.w != image.w || dilation.h * dilation.w != 1 ||
        padding.top + padding.left != 0)
        return;

    const bool is_nhwc = pool->layout == Layout::nhwc;
    Node reduction = node;
    reduction.operation =
        std::make_shared<Reduce>(pool->kind == PoolingKind::max ? Reduce::Kind::max : Reduce::Kind::mean,
                                 AxisSet{false, is_nhwc, true, !is_nhwc});
    if (can_take(reduction).ok()) graph.replace(node, std::move(reduction));
}

}  // namespace halops::ir
