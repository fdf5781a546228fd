// layer -> scale and shift, or scale and shift -> convolution   becomes   the layer, with other weights
#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/graph/values.h"
#include "runtime/rewrites/rewrites.h"
#include "runtime/rewrites/runs.h"

namespace halops::detail {
namespace {

// For each channel.
struct Affine {
    std::vector<double> scale, shift;
};

// A dense tensor as three axes: those before the chosen ones, those, and the rest. Empty if they are not neighbours.
Graph::Shape around(const TensorDesc& tensor, const Axes& axes) {
    const auto chosen = in_order({axes.n, axes.h, axes.w, axes.c}, tensor.layout);
    const auto extents = in_order(tensor.shape, tensor.layout);
    Graph::Shape three = {1, 1, 1};
    size_t part = 0;
    for (size_t i = 0; i < 4; ++i) {
        if (extents[i] == 1) continue;
        if (chosen[i] != 0 && part == 2) return {};
        part = chosen[i] != 0 ? 1 : part == 0 ? 0 : 2;
        three[part] *= extents[i];
    }
    return three;
}

// An operand's value for each channel, if it is a constant that depends on nothing else.
std::vector<double> per_channel(const Step& step, size_t port, const Graph::Shape& three) {
    const auto axes = reshape(broadcast_runs(step.ports[port], step.result), three);
    const auto repeats = [](const Runs& runs) {
        return std::all_of(runs.begin(), runs.end(), [](const Axis& run) { return run.stride == 0; });
    };
    if (!step.inputs[port].is_constant() || !axes || !repeats((*axes)[0]) || !repeats((*axes)[2])) return {};
    std::vector<double> values;
    for_each_place((*axes)[1], [&](int64_t place) { values.push_back(float_at(step.inputs[port], place)); });
    return values;
}

std::optional<Affine> affine_of(const Step* step, const Graph::Shape& three) {
    if (step == nullptr || step->chain() == nullptr || three.empty() || !is_float(step->result.type) ||
        step->ports[0].type != step->result.type || step->ports[0].shape != step->result.shape)
        return std::nullopt;
    Affine affine{std::vector<double>(three[1], 1), std::vector<double>(three[1])};
    size_t port = 1;
    for (const PostOp& post_op : *step->chain()) {
        const std::vector<double> t =
            post_op.operand() ? per_channel(*step, port++, three) : std::vector<double>(three[1]);
        if (t.empty()) return std::nullopt;
        for (size_t c = 0; c < t.size(); ++c) {
            double scale = 1, shift = 0;
            switch (post_op.kind()) {
                case PostOp::Kind::linear: scale = post_op.parameter(0), shift = post_op.parameter(1); break;
                case PostOp::Kind::add: shift = t[c]; break;
                case PostOp::Kind::sub: shift = -t[c]; break;
                case PostOp::Kind::rsub: scale = -1, shift = t[c]; break;
                case PostOp::Kind::mul: scale = t[c]; break;
                case PostOp::Kind::div: scale = 1 / t[c]; break;
                default: return std::nullopt;
            }
            affine.scale[c] *= scale;
            affine.shift[c] = affine.shift[c] * scale + shift;
        }
    }
    return affine;
}

// A layer with weights. Its runs go through the weights in order, and give each one's channel as a place.
struct Layer {
    Problem problem;  // With weights and a bias.
    Axes channels;
    Runs outputs, inputs;
    std::optional<Graph::Value> weights, bias;
};

void describe_filter(ConvolutionDesc& desc, int64_t groups, int64_t outputs, Layer& layer) {
    const int64_t o = outputs / groups, i = desc.input.shape.c / groups, taps = desc.kernel.h * desc.kernel.w;
    desc.has_bias = true;
    layer.outputs = {{outputs, 1}, {i * taps, 0}};
    layer.inputs = {{groups, i}, {o, 0}, {i, 1}, {taps, 0}};
    if (desc.weight_order == WeightOrder::ohwi) std::swap(layer.inputs[2], layer.inputs[3]);
    if (desc.weight_order != WeightOrder::hwio) return;
    std::swap(layer.outputs[0], layer.outputs[1]);
    layer.inputs = {{taps, 0}, {i, 1}, {groups, i}, {o, 0}};
}

Runs transposed_outputs(const ConvTranspose2dDesc& desc) {
    const int64_t g = desc.groups, o = desc.out_channels / g, i = desc.input.shape.c / g,
                  taps = desc.kernel.h * desc.kernel.w;
    if (desc.weight_order == TransposedWeightOrder::iohw) return {{g, o}, {i, 0}, {o, 1}, {taps, 0}};
    if (desc.weight_order == TransposedWeightOrder::ohwi) return {{g * o, 1}, {taps * i, 0}};
    return {{taps, 0}, {o, 1}, {g, o}, {i, 0}};
}

std::optional<Layer> layer_of(const Step* step) {
    if (step == nullptr || step->concatenation || !is_float(step->result.type)) return std::nullopt;
    Layer layer{step->problem, Axes::channels(), {}, {}, {}, {}};
    bool has_weights = true;
    if (auto* direct = std::get_if<Conv2dDesc>(&layer.problem)) {
        describe_filter(*direct, direct->groups, direct->out_channels, layer);
    } else if (auto* depthwise = std::get_if<DepthwiseConv2dDesc>(&layer.problem)) {
        describe_filter(*depthwise, depthwise->input.shape.c, step->result.shape.c, layer);
    } else if (auto* transposed = std::get_if<ConvTranspose2dDesc>(&layer.problem)) {
        transposed->has_bias = true;
        layer.outputs = transposed_outputs(*transposed);
    } else if (auto* norm = std::get_if<NormalizeDesc>(&layer.problem);
               norm != nullptr && norm->kind >= NormalizeKind::layer) {
        if (norm->kind == NormalizeKind::layer) layer.channels = norm->axes;
        const Graph::Shape three = around(step->result, layer.channels);
        if (three.empty()) return std::nullopt;
        has_weights = std::exchange(norm->has_scale, true);
        norm->has_bias = true;
        layer.outputs = {{three[1], 1}};
        if (!has_weights) layer.weights = Graph::constant({three[1]}, std::vector<float>(three[1], 1));
    } else {
        return std::nullopt;
    }
    if (has_weights) layer.weights = step->weights[0];
    if (step->weights.size() > (has_weights ? 1 : 0)) layer.bias = step->weights.back();
    return layer;
}

// Fails if the type would lose what it could hold before.
std::optional<Graph::Value> scaled(const Graph::Value& weights, const Runs& channels, const std::vector<double>& scale,
                                   DataType type) {
    if (std::all_of(scale.begin(), scale.end(), [](double factor) { return factor == 1; })) return weights;
    std::vector<uint8_t> bytes(weights.elements() * sizeof(float));
    const float most = type == DataType::f16 ? 65504 : 0x1p127F, least = type == DataType::f16 ? 0x1p-14F : 0x1p-126F;
    std::vector<float> largest(scale.size());
    bool fits = true;
    int64_t next = 0;
    for_each_place(channels, [&](int64_t channel) {
        const auto weight = static_cast<float>(float_at(weights, next) * scale[channel]);
        fits &= std::abs(weight) <= most;
        largest[channel] = std::max(largest[channel], std::abs(weight));
        std::memcpy(&bytes[sizeof weight * next++], &weight, sizeof weight);
    });
    for (size_t c = 0; c < scale.size(); ++c) fits &= largest[c] >= least || largest[c] == 0 || std::abs(scale[c]) >= 1;
    if (!fits) return std::nullopt;
    return Graph::constant(DataType::f32, weights.shape, std::move(bytes));
}

std::optional<Step> with_weights(const Step& original, const Layer& layer, const std::optional<Graph::Value>& weights,
                                 const std::vector<double>& bias) {
    const double most = original.result.type == DataType::f16 ? 65504 : 0x1p127;
    Step step;
    if (!weights || !std::all_of(bias.begin(), bias.end(), [&](double value) { return std::abs(value) <= most; }) ||
        !step.set(layer.problem).ok())
        return std::nullopt;
    step.inputs = original.inputs;
    step.weights = {*weights, Graph::constant({static_cast<int64_t>(bias.size())}, {bias.begin(), bias.end()})};
    return step;
}

void fold_backward(Editor& editor, Step& step) {
    const Step* writer = editor.only_writer(step.inputs[0]);
    const auto layer = layer_of(writer);
    if (!layer || !post_ops_in(layer->problem)->empty()) return;
    auto affine = affine_of(&step, around(writer->result, layer->channels));
    if (!affine) return;
    for (size_t c = 0; c < affine->shift.size() && layer->bias; ++c)
        affine->shift[c] += affine->scale[c] * float_at(*layer->bias, static_cast<int64_t>(c));
    auto folded = with_weights(*writer, *layer,
                               scaled(*layer->weights, layer->outputs, affine->scale, step.result.type), affine->shift);
    if (folded) editor.replace(step, std::move(*folded), {writer});
}

// Padding is zero whatever the shift. And a shift that cancels much of its input must come before anything is rounded.
bool may_move_shift(const ConvolutionDesc& desc, const std::vector<double>& shift) {
    const Padding& pad = desc.padding;
    const bool reads_padding =
        pad.is_same || (pad.top | pad.bottom | pad.left | pad.right) != 0 || desc.rounding == Rounding::ceil;
    const double most = reads_padding || desc.input.type == DataType::f16 ? 0 : 4;
    return std::all_of(shift.begin(), shift.end(), [&](double value) { return std::abs(value) <= most; });
}

void fold_forward(Editor& editor, Step& step, const ConvolutionDesc& desc) {
    const Step* writer = editor.only_writer(step.inputs[0]);
    const auto affine = affine_of(writer, around(desc.input, Axes::channels()));
    if (!affine || !may_move_shift(desc, affine->shift)) return;
    const Layer layer = *layer_of(&step);

    std::vector<double> bias(step.result.shape.c), shifts;
    for (int64_t c = 0; c < step.result.shape.c && layer.bias; ++c) bias[c] = float_at(*layer.bias, c);
    for_each_place(layer.inputs, [&](int64_t channel) { shifts.push_back(affine->shift[channel]); });
    int64_t next = 0;
    for_each_place(layer.outputs, [&](int64_t channel) {
        bias[channel] += shifts[next] * float_at(*layer.weights, next);
        ++next;
    });
    auto folded =
        with_weights(step, layer, scaled(*layer.weights, layer.inputs, affine->scale, step.result.type), bias);
    if (!folded) return;
    folded->inputs[0] = writer->inputs[0];
    editor.replace(step, std::move(*folded), {writer});
}

}  // namespace

void fold_affine(Editor& editor, Step& step) {
    if (step.chain() != nullptr) return fold_backward(editor, step);
    // A subtraction and a division may come as two steps.
    for (int turn = 0; turn < 2; ++turn) {
        if (const auto* direct = step.as<Conv2dDesc>()) fold_forward(editor, step, *direct);
        if (const auto* depthwise = step.as<DepthwiseConv2dDesc>()) fold_forward(editor, step, *depthwise);
    }
}

}  // namespace halops::detail
