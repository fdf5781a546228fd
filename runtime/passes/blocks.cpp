#include "runtime/passes/blocks.h"

#include "runtime/ir/constants.h"
#include "runtime/operators/chain.h"

namespace halops::ir {
namespace {

std::string_view axes_in(WeightOrder order) {
    return order == WeightOrder::oihw ? "oihw" : order == WeightOrder::ohwi ? "ohwi" : "hwio";
}

// Where elements must move they go through f32, since 8-bit weights' scales belong to an axis that may move too.
Value reordered(const Value& weights, WeightOrder from, WeightOrder to) {
    AxisOrder axes;
    for (const char axis : axes_in(to)) axes.push_back(axes_in(from).find(axis));
    if (const Value view = *weights.transposed(axes); view.is_dense()) return weights.reshaped(view.shape);
    return gathered(*stored_plainly(weights.seen_as({DataType::f32})).transposed(axes)).seen_as(weights.storage());
}

}  // namespace

std::optional<std::vector<PostOp>> activations_of(const Node& layer) {
    if (!layer.tail) return std::vector<PostOp>();
    return layer.tail->operands.empty() ? as_chain({layer.tail->expression}, {}) : std::nullopt;
}

BlockLayers layers_of(const Nodes& convolutions, WeightOrder order) {
    BlockLayers layers;
    for (const Node* node : convolutions) {
        layers.push_back({{node->inputs.begin() + 1, node->inputs.end()}, node->outputs[0].shape.back()});
        layers.back().arrays[0] = reordered(node->inputs[1], node->as<Convolution>()->weight_order, order);
    }
    return layers;
}

bool has_bias(const BlockLayers& layers) {
    return std::any_of(layers.begin(), layers.end(), [](const BlockLayer& layer) { return layer.arrays.size() > 1; });
}

Values block_inputs(const Value& image, const BlockLayers& layers) {
    Values inputs = {image};
    for (const auto& [arrays, channels] : layers) {
        inputs.insert(inputs.end(), arrays.begin(), arrays.end());
        if (has_bias(layers) && arrays.size() == 1) inputs.push_back(from_reals({}, {channels}, Reals(channels)));
    }
    return inputs;
}

}  // namespace halops::ir
