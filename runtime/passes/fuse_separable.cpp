// depthwise convolution -> 1x1 convolution   becomes   a separable one, which chooses between one launch and two
#include "runtime/passes/blocks.h"
#include "runtime/passes/inlining.h"
#include "runtime/passes/passes.h"

namespace halops::ir {

void fuse_separable(Graph& graph, const Node& node) {
    const auto* second = node.as<Convolution>();
    if (second == nullptr || !second->is_pointwise() || !is_float(node.inputs[0].type)) return;
    const Node* producer = private_producer(graph, node, node.inputs[0]);
    const auto* first = producer != nullptr ? producer->as<Convolution>() : nullptr;
    if (first == nullptr || !first->is_depthwise(producer->inputs[0].shape.back()) ||
        !(producer->outputs[0] == node.inputs[0]))
        return;
    const auto between = activations_of(*producer);
    if (!between) return;

    SeparableConv2dDesc desc{{}, node.outputs[0].shape.back(), node.inputs[0].shape.back() / first->groups, *between};
    describe_window(first->window, desc);
    desc.weight_order = second->weight_order;
    const BlockLayers layers = layers_of({producer, &node}, desc.weight_order);
    desc.has_bias = has_bias(layers);
    Node block = node;
    block.operation = std::make_shared<Block<SeparableConv2dDesc>>(desc);
    block.inputs = block_inputs(producer->inputs[0], layers);
    if (can_call(block).ok()) graph.fuse(node, std::move(block), {producer});
}

}  // namespace halops::ir
