// 1x1 convolution -> separable block                               becomes   an inverted residual
// 1x1 convolution -> depthwise convolution -> squeeze-and-excite   becomes   an expanded depthwise block
//
// Each of the two chooses how many launches to take.
#include "runtime/operators/convolution/expansion.h"
#include "runtime/passes/blocks.h"
#include "runtime/passes/inlining.h"
#include "runtime/passes/passes.h"

namespace halops::ir {
namespace {

// The producer of the node's image, if it is a convolution in floats that no other node needs, with only activations
// after it.
const Node* layer_under(const Graph& graph, const Node& node) {
    const Node* producer = private_producer(graph, node, node.inputs[0]);
    const auto* layer = producer != nullptr ? producer->as<Convolution>() : nullptr;
    const bool suits = layer != nullptr && producer->outputs[0] == node.inputs[0] &&
                       producer->inputs[0].type == node.inputs[0].type && !producer->head && activations_of(*producer);
    return suits ? producer : nullptr;
}

// Describes the expanding layer before the node, and returns it, if there is one.
const Node* describe_expansion(const Graph& graph, const Node& node, ExpansionDesc& desc) {
    const Node* expand = layer_under(graph, node);
    if (expand == nullptr || !expand->as<Convolution>()->is_pointwise()) return nullptr;
    desc.expanded_channels = node.inputs[0].shape.back();
    desc.expand_ops = *activations_of(*expand);
    return expand;
}

// Puts one block in the place of the convolutions and of `node`, a block of two layers with so many channels out.
template <class Desc>
void join_layers(Graph& graph, const Nodes& convolutions, const Node& node, const std::array<int64_t, 2>& channels,
                 Desc desc) {
    BlockLayers layers = layers_of(convolutions, desc.weight_order);
    const size_t arrays = node.inputs.size() / 2;
    for (size_t i = 0; i < channels.size(); ++i) {
        const auto first = node.inputs.begin() + static_cast<ptrdiff_t>(1 + i * arrays);
        layers.push_back({{first, first + static_cast<ptrdiff_t>(arrays)}, channels[i]});
    }
    desc.has_bias = has_bias(layers);
    Node block = node;
    block.operation = std::make_shared<Block<Desc>>(desc);
    block.inputs = block_inputs(convolutions[0]->inputs[0], layers);
    if (can_call(block).ok()) graph.fuse(node, std::move(block), convolutions);
}

void expand_separable(Graph& graph, const Node& node, const SeparableConv2dDesc& rest) {
    InvertedResidualDesc desc{{rest, 0, {}, rest.mid_ops}, rest.out_channels};
    const Node* expand = describe_expansion(graph, node, desc);
    if (expand != nullptr && rest.multiplier == 1)
        join_layers(graph, {expand}, node, {desc.expanded_channels, rest.out_channels}, desc);
}

void expand_gating(Graph& graph, const Node& node, const SqueezeExciteDesc& gating) {
    const Node* depthwise = layer_under(graph, node);
    const int64_t channels = node.inputs[0].shape.back();
    if (depthwise == nullptr || depthwise->inputs[0].shape.back() != channels ||
        !depthwise->as<Convolution>()->is_depthwise(channels))
        return;
    ExpandedDepthwiseDesc desc{{}, gating.squeezed_channels, gating.mid_ops, gating.gate_ops};
    describe_window(depthwise->as<Convolution>()->window, desc);
    desc.weight_order = gating.weight_order;
    desc.mid_ops = *activations_of(*depthwise);
    if (const Node* expand = describe_expansion(graph, *depthwise, desc))
        join_layers(graph, {expand, depthwise}, node, {gating.squeezed_channels, channels}, desc);
}

}  // namespace

void fuse_expansion(Graph& graph, const Node& node) {
    if (const auto* block = node.as<Block<SeparableConv2dDesc>>()) return expand_separable(graph, node, block->desc());
    if (const auto* block = node.as<Block<SqueezeExciteDesc>>()) expand_gating(graph, node, block->desc());
}

}  // namespace halops::ir
