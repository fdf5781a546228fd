// mean over the pixels -> 1x1 convolution -> 1x1 convolution -> product with the same input   becomes   one block
#include "runtime/ir/operations/reduce.h"
#include "runtime/passes/blocks.h"
#include "runtime/passes/inlining.h"
#include "runtime/passes/passes.h"

namespace halops::ir {
namespace {

// The producer of the gates or of a value on the way to them, if it is a plain layer with only activations after it.
const Node* layer_before(const Graph& graph, const Node& consumer, const Value& read) {
    const Node* producer = private_producer(graph, consumer, read);
    const auto* layer = producer != nullptr ? producer->as<Convolution>() : nullptr;
    const bool is_plain =
        layer != nullptr && layer->is_pointwise() && activations_of(*producer) && is_whole(graph, producer->inputs[0]);
    return is_plain ? producer : nullptr;
}

// The image whose channels' means the node takes, if it does.
const Value* image_of_means(const Node* node) {
    const auto* reduce = node != nullptr ? node->as<Reduce>() : nullptr;
    if (reduce == nullptr || reduce->kind != Reduce::Kind::mean || node->tail) return nullptr;
    const Value& image = node->inputs[0];
    return node->outputs[0].shape == Shape{image.shape[0], 1, 1, image.shape[3]} ? &image : nullptr;
}

bool fuse_gated(Graph& graph, const Node& product, const Value& scaled, const Value& gates) {
    const Node* second = layer_before(graph, product, gates);
    const Node* first = second != nullptr ? layer_before(graph, *second, second->inputs[0]) : nullptr;
    const Node* mean = first != nullptr ? private_producer(graph, *first, first->inputs[0]) : nullptr;
    const Value* image = image_of_means(mean);
    if (image == nullptr || image->elements() != scaled.elements() || !(scaled.reshaped(image->shape) == *image))
        return false;

    // Each layer must take one row of channels for each image, and each image must get its own gates.
    const int64_t images = image->shape[0], channels = image->shape[3], squeezed = first->outputs[0].shape.back();
    Value wanted = gates.reshaped(image->shape);
    wanted.offset = 0;
    wanted.runs = {{images, channels}, {image->shape[1] * image->shape[2], 0}, {channels, 1}};
    const WeightOrder order = first->as<Convolution>()->weight_order;
    if (!(gates.reshaped(image->shape) == wanted) || first->inputs[0].shape.back() != channels ||
        second->inputs[0].shape.back() != squeezed || second->outputs[0].shape.back() != channels ||
        image->type != product.outputs[0].type || image->type != gates.type || !is_float(first->inputs[0].type))
        return false;

    const BlockLayers layers = layers_of({first, second}, order);
    const SqueezeExciteDesc desc{
        {}, {}, squeezed, has_bias(layers), order, *activations_of(*first), *activations_of(*second)};
    Node block{std::make_shared<Block<SqueezeExciteDesc>>(desc),
               block_inputs(*image, layers),
               {product.outputs[0].reshaped(image->shape)}};
    if (!can_call(block).ok()) return false;
    graph.fuse(product, std::move(block), {mean, first, second});
    return true;
}

}  // namespace

void fuse_squeeze_excite(Graph& graph, const Node& node) {
    if (only_step(&node) == nullptr || only_step(&node)->kind != StepKind::mul || node.inputs.size() != 2) return;
    if (!fuse_gated(graph, node, node.inputs[0], node.inputs[1]))
        fuse_gated(graph, node, node.inputs[1], node.inputs[0]);
}

}  // namespace halops::ir
