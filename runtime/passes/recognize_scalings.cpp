// 1x1 depthwise convolution   becomes   a product with a number for each channel, and a sum with another
//
// TensorFlow's converter leaves a batch norm in this form.
#include "runtime/ir/constants.h"
#include "runtime/ir/operations/convolution.h"
#include "runtime/ir/operations/elementwise.h"
#include "runtime/passes/passes.h"

namespace halops::ir {

void recognize_scalings(Graph& graph, const Node& node) {
    const auto* layer = node.as<Convolution>();
    if (layer == nullptr || node.tail || !is_float(node.inputs[0].type)) return;
    const Value& image = node.inputs[0];
    const int64_t channels = dims_of(image.shape, layer->layout).c;
    Convolution ungrouped = *layer;
    ungrouped.groups = 1;
    if (!layer->is_depthwise(channels) || !ungrouped.is_pointwise() || node.outputs[0].shape != image.shape) return;

    const Shape by_channel = layer->layout == Layout::nhwc ? Shape{1, 1, 1, channels} : Shape{1, channels, 1, 1};
    Formula formula;
    Term term = formula.read(image);
    for (size_t i = 1; i < node.inputs.size(); ++i) {
        const Term numbers = formula.read(from_reals({}, by_channel, reals_of(node.inputs[i])));
        term = formula.add({i == 1 ? StepKind::mul : StepKind::add, {term, numbers}});
    }
    Node scaling = formula.node(node.outputs[0]);
    if (can_take(scaling).ok()) graph.fuse(node, std::move(scaling), {});
}

}  // namespace halops::ir
