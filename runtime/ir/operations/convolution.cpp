#include "runtime/ir/operations/convolution.h"

#include <cmath>

#include "runtime/ir/calls.h"
#include "runtime/ir/constants.h"
#include "runtime/ir/layouts.h"

namespace halops::ir {
namespace {

// The extents of the weights, whatever their order.
struct Extents {
    int64_t outputs, inputs, taps;  // The channels are those of one group.
};

Extents extents_in(const Convolution& layer, const Shape& weights) {
    const WeightOrder order = layer.weight_order;
    return {weights[order == WeightOrder::hwio ? 3 : 0] / layer.groups,
            weights[order == WeightOrder::oihw   ? 1
                    : order == WeightOrder::ohwi ? 3
                                                 : 2],
            layer.window.kernel.h * layer.window.kernel.w};
}

Extents extents_in(const TransposedConvolution& layer, const Shape& weights) {
    const int64_t taps = layer.window.kernel.h * layer.window.kernel.w;
    if (layer.weight_order == TransposedWeightOrder::iohw) return {weights[1], weights[0] / layer.groups, taps};
    if (layer.weight_order == TransposedWeightOrder::ohwi) return {weights[0] / layer.groups, weights[3], taps};
    return {weights[2], weights[3] / layer.groups, taps};
}

// The description in floats, with no views.
template <class Desc, class Class>
Desc describe(const Class& layer, const TensorDesc& input, const Values& inputs) {
    Desc desc;
    describe_window(layer.window, desc);
    desc.input = input;
    desc.has_bias = inputs.size() > 2;
    desc.weight_order = layer.weight_order;
    if constexpr (std::is_same_v<Desc, ConvTranspose2dDesc>) desc.output_padding = layer.output_padding;
    const int64_t outputs = extents_in(layer, inputs[1].shape).outputs;
    if constexpr (std::is_same_v<Desc, DepthwiseConv2dDesc>) {
        desc.multiplier = outputs;
    } else {
        desc.out_channels = outputs * layer.groups;
        desc.groups = layer.groups;
    }
    return desc;
}

template <class Desc, class Class>
Values infer_layer(const Class& layer, const Values& inputs) {
    const TensorDesc image = nominal_image(inputs[0], layer.layout);
    const Value& weights = inputs[1];
    const int64_t channels = image.shape.c, groups = layer.groups;
    if (groups < 1 || groups > channels || channels % groups != 0)
        throw Error(invalid(groups, " groups do not divide ", channels, " channels"));
    const Extents extents = weights.shape.size() == 4 ? extents_in(layer, weights.shape) : Extents{};
    if (extents.inputs * groups != channels ||
        weights.elements() != saturating_product({groups, extents.outputs, extents.inputs, extents.taps}))
        throw Error(
            invalid("weights of ", weights.shape, " do not go with ", channels, " channels in ", groups, " groups"));
    if (inputs.size() > 2 && inputs[2].elements() != extents.outputs * groups)
        throw Error(
            invalid("bias: it is ", inputs[2].shape, ", but ", extents.outputs * groups, " elements are needed"));
    for (size_t i = 1; i < inputs.size(); ++i) {
        if (is_float(inputs[0].type) && !is_float(inputs[i].type))
            throw Error(invalid("its weights and bias must be floats, but one is ", word_for(inputs[i].type)));
    }
    return {output_image(inputs[0], layer.layout, describe<Desc>(layer, image, inputs))};
}

// An 8-bit layer adds its bias to its sums, so the bias counts in their steps.
Value bias_in_steps(const Node& node, const std::vector<float>& weight_scales) {
    Reals bias = reals_of(node.inputs[2]);
    for (size_t c = 0; c < bias.size(); ++c) {
        const float step = bias_step(node.inputs[0].quantization.scale, weight_scales[c % weight_scales.size()]);
        const double steps = bias[c] == 0 ? 0 : std::nearbyint(bias[c] / step);
        const double lost = std::abs(bias[c] - (steps == 0 ? 0 : steps * step));
        if (!(steps >= INT32_MIN && steps <= INT32_MAX) || lost > node.own_result().quantization.scale / 4)
            throw Error(unsupported("the steps of its 8-bit sums cannot hold its bias"));
        bias[c] = steps;
    }
    return from_reals({DataType::s32}, node.inputs[2].shape, bias);
}

// Sets the description's quantizations, and returns its arrays.
template <class Desc>
Values describe_8_bit(const Layer& layer, const Node& node, Desc& desc) {
    const Value& weights = node.inputs[1];
    const Constant& stored = *weights.constant;
    if (!stored.scaling || !is_8_bit(stored.type)) throw Error(unsupported("its weights are not quantized to 8 bits"));
    const auto& [scales, zero_points, entries] = *stored.scaling;
    Values arrays = {without_scaling(weights)};
    if (desc.has_bias) arrays.push_back(bias_in_steps(node, scales));
    desc.output_quantization = node.own_result().quantization;
    desc.weight_format.type = stored.type;
    desc.per_channel_weights = scales.size() > 1;
    if (!desc.per_channel_weights) {
        desc.weight_quantization = {scales[0], zero_points[0]};
        return arrays;
    }

    const auto is_legal = [](float scale) { return scale >= 0 && std::isfinite(scale); };
    if (fewest(entries) != fewest(layer.output_channels(weights.shape)) ||
        !std::all_of(scales.begin(), scales.end(), is_legal))
        throw Error(unsupported("its weights do not have a legal scale for each output channel"));
    const Shape channels = {static_cast<int64_t>(scales.size())};
    arrays.push_back(constant_of(DataType::f32, channels, scales));
    desc.weight_format.per_channel_zero_points =
        stored.type == DataType::u8 || zero_points != std::vector<int32_t>(scales.size());
    if (desc.weight_format.per_channel_zero_points)
        arrays.push_back(from_integers(stored.type, channels, {zero_points.begin(), zero_points.end()}));
    return arrays;
}

template <class Desc, class Class>
Call call_layer(const Class& layer, const Node& node) {
    Values arrays(node.inputs.begin() + 1, node.inputs.end());
    if (!std::all_of(arrays.begin(), arrays.end(), [](const Value& array) { return array.is_constant(); }))
        throw Error(unsupported("a convolution whose weights or bias are not constants is unsupported"));
    Desc desc = describe<Desc>(layer, input_of(node, layer.layout), node.inputs);
    desc.output_view = tensor_of(node.outputs[0], layer.layout).view;
    if (is_8_bit(desc.input.type)) arrays = describe_8_bit(layer, node, desc);
    return call_of(node, layer.layout, desc, {node.inputs[0]}, std::move(arrays));
}

}  // namespace

// A multiply-add takes the reference about an eighth of the time of any other step.
double Layer::work(const Node& node) const {
    const Dims output = dims_of(node.outputs[0].shape, layout);
    const auto pixels = static_cast<double>(output.n * output.h * output.w);
    return Operation::work(node) + pixels * static_cast<double>(node.inputs[1].elements()) / 8;
}

Values Convolution::infer(const Values& inputs) const {
    return infer_layer<Conv2dDesc>(*this, inputs);
}

// A plain product treats all pixels alike, so it can take them as they lie. Its output then lies so too, and may need a
// copy in turn, so it must be much smaller than the input.
void Convolution::lay_out(Node node, Layouts& layouts) const {
    constexpr int64_t kLeastShrinkage = 4;
    const bool shrinks = node.outputs[0].elements() * kLeastShrinkage <= node.inputs[0].elements();
    layouts.add_in_nhwc(node, *this, shrinks && is_pointwise());
}

Call Convolution::call(const Node& node) const {
    return is_depthwise(dims_of(node.inputs[0].shape, layout).c) ? call_layer<DepthwiseConv2dDesc>(*this, node)
                                                                 : call_layer<Conv2dDesc>(*this, node);
}

Runs Convolution::output_channels(const Shape& weights) const {
    const auto [o, i, taps] = extents_in(*this, weights);
    return weight_order == WeightOrder::hwio ? Runs{{taps * i, 0}, {groups * o, 1}}
                                             : Runs{{groups * o, 1}, {taps * i, 0}};
}

Runs Convolution::input_channels(const Shape& weights) const {
    const auto [o, i, taps] = extents_in(*this, weights);
    if (weight_order == WeightOrder::oihw) return {{groups, i}, {o, 0}, {i, 1}, {taps, 0}};
    if (weight_order == WeightOrder::ohwi) return {{groups, i}, {o, 0}, {taps, 0}, {i, 1}};
    return {{taps, 0}, {i, 1}, {groups, i}, {o, 0}};
}

bool Convolution::is_pointwise() const {
    const Padding& pad = window.padding;
    return window.kernel.h * window.kernel.w * window.stride.h * window.stride.w * groups == 1 &&
           (pad.top | pad.bottom | pad.left | pad.right) == 0;
}

bool Convolution::reads_padding() const {
    const Padding& pad = window.padding;
    return pad.is_same() || (pad.top | pad.bottom | pad.left | pad.right) != 0 || window.rounding == Rounding::ceil;
}

Values TransposedConvolution::infer(const Values& inputs) const {
    return infer_layer<ConvTranspose2dDesc>(*this, inputs);
}

void TransposedConvolution::lay_out(Node node, Layouts& layouts) const {
    layouts.add_in_nhwc(node, *this);
}

Call TransposedConvolution::call(const Node& node) const {
    return call_layer<ConvTranspose2dDesc>(*this, node);
}

Runs TransposedConvolution::output_channels(const Shape& weights) const {
    const auto [o, i, taps] = extents_in(*this, weights);
    if (weight_order == TransposedWeightOrder::iohw) return {{groups, o}, {i, 0}, {o, 1}, {taps, 0}};
    if (weight_order == TransposedWeightOrder::ohwi) return {{groups * o, 1}, {taps * i, 0}};
    return {{taps, 0}, {o, 1}, {groups, o}, {i, 0}};
}

}  // namespace halops::ir
