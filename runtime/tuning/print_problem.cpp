#include <charconv>

#include "halops/problem.h"
#include "runtime/errors.h"
#include "runtime/operators/post_ops.h"
#include "runtime/operators/quantization.h"
#include "runtime/operators/tensors.h"
#include "runtime/tuning/words.h"

namespace halops {

using namespace detail;

namespace {

// The shortest text that reads back as the same float.
std::string number(float value) {
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

template <class Value>
std::string field(const char* key, const Value& value, std::string_view by_default = "") {
    const std::string text = concat(value);
    return text == by_default ? "" : concat(" ", key, "=", text);
}

template <class Words, class Choice>
std::string word(const char* key, const Words& words, Choice choice, size_t by_default = 0) {
    return field(key, words[static_cast<size_t>(choice)], words[by_default]);
}

std::string size(const char* key, const Size2d& sides) {
    return field(key, sides.h == sides.w ? concat(sides.h) : concat(sides.h, "x", sides.w), "1");
}

std::string padding(const Padding& pad) {
    if (pad.is_same) return "same";
    if (pad.top == pad.bottom && pad.top == pad.left && pad.top == pad.right) return concat(pad.top);
    return concat(pad.top, ",", pad.bottom, ",", pad.left, ",", pad.right);
}

std::string chain(const char* key, const std::vector<PostOp>& steps) {
    std::string text;
    for (const PostOp& step : steps) {
        text += concat(text.empty() ? "" : ",", name_of(step.kind()));
        for (int i = 0; i < parameter_count(step.kind()); ++i) text += ":" + number(step.parameter(i));
        if (const auto& operand = step.operand()) {
            text += operand->shape == Operand::Shape::given
                        ? ":" + to_string(operand->extents)
                        : concat(":", kOperandWords[static_cast<size_t>(operand->shape)]);
        }
    }
    return field(key, text);
}

std::string extents(const Dims& shape) {
    return field("n", shape.n, "1") + field("h", shape.h) + field("w", shape.w, concat(shape.h)) + field("c", shape.c);
}

std::string format(const TensorDesc& input) {
    return word("type", kTypeWords, input.type) + word("layout", kLayoutWords, input.layout);
}

std::string quantization(const ConvolutionDesc& desc) {
    if (!is_8_bit(desc.input.type)) return "";
    const auto pair = [](const char* key, const Quantization& q) {
        return field(key, concat(number(q.scale), ":", q.zero_point), "1:0");
    };
    return pair("in_q", desc.input.quantization) +
           (desc.per_channel_weights ? " w_q=per_channel" : pair("w_q", desc.weight_quantization)) +
           pair("out_q", desc.output_quantization);
}

std::string window(const ConvolutionDesc& desc, const std::vector<PostOp>& mid_ops = {}) {
    return size("kernel", desc.kernel) + size("stride", desc.stride) + size("dilation", desc.dilation) +
           field("pad", padding(desc.padding), "0") + word("rounding", kRoundingWords, desc.rounding) +
           word("bias", kBiasWords, desc.has_bias, 1) + format(desc.input) +
           word("weights", kWeightOrderWords, desc.weight_order) + quantization(desc) + chain("mid", mid_ops) +
           chain("post", desc.post_ops);
}

std::string print(const DepthwiseConv2dDesc& desc) {
    return "depthwise" + extents(desc.input.shape) + field("multiplier", desc.multiplier, "1") + window(desc);
}

std::string print(const Conv2dDesc& desc) {
    return "conv" + extents(desc.input.shape) + field("out", desc.out_channels) + field("groups", desc.groups, "1") +
           window(desc);
}

std::string print(const SeparableConv2dDesc& desc) {
    return "separable" + extents(desc.input.shape) + field("out", desc.out_channels) +
           field("multiplier", desc.multiplier, "1") + window(desc, desc.mid_ops);
}

std::string print(const PostOpsDesc& desc) {
    return "post_ops" + extents(desc.input.shape) + format(desc.input) + chain("post", desc.post_ops);
}

std::string print(const ConvertFullyConnectedWeightsDesc& desc) {
    return "fc_weights" + extents({1, desc.height, desc.width, desc.channels}) + field("out", desc.outputs) +
           word("type", kTypeWords, desc.type) + field("trained", to_string(desc.trained)) +
           word("order", kMatrixOrderWords, desc.order);
}

}  // namespace

std::string to_string(const Problem& problem) {
    return std::visit([](const auto& desc) { return print(desc); }, problem);
}

std::string to_string(DataType type) {
    return std::string(kTypeWords[static_cast<size_t>(type)]);
}

}  // namespace halops
