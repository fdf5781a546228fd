#include <algorithm>

#include "runtime/operators/job.h"
#include "runtime/operators/post_ops.h"
#include "runtime/operators/quantization.h"
#include "runtime/tuning/fields.h"
#include "runtime/tuning/words.h"

namespace halops {

using namespace detail;

namespace {

using Kind = PostOp::Kind;

Status take_size(Fields& fields, const std::string& key, Size2d& size) {
    const auto value = fields.take(key);
    if (!value) return {};
    const auto sides = to_integers(*value, 'x');
    if (sides.empty() || sides.size() > 2) return invalid(key, ": '", *value, "' is not K or HxW");
    size = {sides.front(), sides.back()};
    return {};
}

Status take_padding(Fields& fields, Padding& padding) {
    const std::string value = fields.take("pad").value_or("valid");
    const auto sides = to_integers(value, ',');
    if (value == "same") {
        padding = Padding::same();
    } else if (sides.size() == 1) {
        padding = Padding::all(sides[0]);
    } else if (sides.size() == 4) {
        padding = {sides[0], sides[1], sides[2], sides[3]};
    } else if (value != "valid") {
        return invalid("pad: '", value, "' is not P, top,bottom,left,right, same or valid");
    }
    return {};
}

std::optional<Operand> to_operand(std::string_view text) {
    const auto* word = std::find(kOperandWords.begin(), kOperandWords.end(), text);
    if (word != kOperandWords.end()) return Operand{static_cast<Operand::Shape>(word - kOperandWords.begin())};
    const auto extents = to_integers(text, 'x');
    if (extents.size() != 4) return std::nullopt;
    return Operand::shaped({extents[0], extents[1], extents[2], extents[3]});
}

// Every kind of step, made with these arguments.
std::vector<PostOp> every_step(float a, float b, const Operand& t) {
    return {PostOp::identity(),   PostOp::relu(),     PostOp::relu6(),  PostOp::clamp(a, b), PostOp::leaky_relu(a),
            PostOp::linear(a, b), PostOp::abs(),      PostOp::square(), PostOp::sqrt(),      PostOp::sigmoid(),
            PostOp::tanh(a, b),   PostOp::softplus(), PostOp::elu(a),   PostOp::swish(a),    PostOp::gelu(),
            PostOp::hard_swish(), PostOp::add(t),     PostOp::mul(t),   PostOp::prelu(t),    PostOp::prelu_slope(t)};
}

Result<PostOp> parse_step(const std::string& role, std::string_view text) {
    const auto parts = split(text, ':');
    const auto given = static_cast<int>(parts.size()) - 1;
    std::array<float, 2> numbers = {1, 1};
    bool all_numbers = given <= 2;
    for (int i = 0; i < given && all_numbers; ++i) {
        const auto number = to_number<float>(parts[i + 1]);
        all_numbers = number.has_value();
        numbers[i] = number.value_or(0);
    }
    const auto operand = given == 1 ? to_operand(parts[1]) : std::nullopt;

    std::string names;
    for (const PostOp& step : every_step(numbers[0], numbers[1], operand.value_or(Operand()))) {
        const Kind kind = step.kind();
        names += concat(" ", name_of(kind));
        if (parts[0] != name_of(kind)) continue;
        if (step.operand()) {
            if (operand) return step;
            return invalid(role, ": '", text, "' needs one shape after a colon: full, channel, scalar or NxHxWxC");
        }
        const bool has_defaults = kind == Kind::tanh || kind == Kind::elu || kind == Kind::swish;
        if (all_numbers && (given == parameter_count(kind) || (given == 0 && has_defaults))) return step;
        if (parameter_count(kind) == 0) return invalid(role, ": '", text, "' must have no parameters");
        return invalid(role, ": '", text, "' must have ", has_defaults ? "none or " : "", parameter_count(kind),
                       " number(s) within the range of f32, each after a colon");
    }
    return invalid(role, ": '", parts[0], "' is not one of", names);
}

Status take_chain(Fields& fields, const std::string& key, std::vector<PostOp>& chain) {
    const auto value = fields.take(key);
    if (!value) return {};
    for (const std::string_view text : split(*value, ',')) {
        HALOPS_LET(step, parse_step(concat(key, "-op ", chain.size() + 1), text));
        chain.push_back(step);
    }
    return {};
}

Status take_shape(Fields& fields, Dims& shape) {
    HALOPS_TRY(fields.take_required("h", shape.h));
    shape.w = shape.h;
    HALOPS_TRY(fields.take_integer("w", shape.w));
    return fields.take_required("c", shape.c);
}

Status take_input(Fields& fields, TensorDesc& input) {
    input.shape.n = 1;
    HALOPS_TRY(fields.take_integer("n", input.shape.n));
    HALOPS_TRY(take_shape(fields, input.shape));
    HALOPS_TRY(fields.take_word("type", kTypeWords, input.type));
    return fields.take_word("layout", kLayoutWords, input.layout);
}

Status take_quantization(Fields& fields, const std::string& key, Quantization& quantization, ConvolutionDesc& desc) {
    const auto value = fields.take(key);
    if (!value) return {};
    if (!is_8_bit(desc.input.type))
        return invalid(key, ": only u8 and s8 are quantized, not ", to_string(desc.input.type));
    if (key == "w_q" && *value == "per_channel") {
        desc.per_channel_weights = true;
        return {};
    }
    const auto parts = split(*value, ':');
    const auto scale = to_number<float>(parts.front());
    const auto zero_point = to_number<int32_t>(parts.back());
    if (parts.size() != 2 || !scale || !zero_point)
        return invalid(key, ": '", *value, "' is not scale:zero_point", key == "w_q" ? " or per_channel" : "");
    quantization = {*scale, *zero_point};
    return {};
}

Status take_convolution(Fields& fields, ConvolutionDesc& desc) {
    HALOPS_TRY(take_input(fields, desc.input));
    HALOPS_TRY(take_size(fields, "kernel", desc.kernel));
    HALOPS_TRY(take_size(fields, "stride", desc.stride));
    HALOPS_TRY(take_size(fields, "dilation", desc.dilation));
    HALOPS_TRY(take_padding(fields, desc.padding));
    HALOPS_TRY(fields.take_word("rounding", kRoundingWords, desc.rounding));
    HALOPS_TRY(fields.take_word("bias", kBiasWords, desc.has_bias));
    HALOPS_TRY(fields.take_word("weights", kWeightOrderWords, desc.weight_order));
    HALOPS_TRY(take_quantization(fields, "in_q", desc.input.quantization, desc));
    HALOPS_TRY(take_quantization(fields, "w_q", desc.weight_quantization, desc));
    HALOPS_TRY(take_quantization(fields, "out_q", desc.output_quantization, desc));
    return take_chain(fields, "post", desc.post_ops);
}

Result<Problem> take_fc_weights(Fields& fields) {
    Dims shape;
    HALOPS_TRY(take_shape(fields, shape));
    ConvertFullyConnectedWeightsDesc desc{DataType::f32, shape.c, shape.h, shape.w};
    HALOPS_TRY(fields.take_required("out", desc.outputs));
    HALOPS_TRY(fields.take_word("type", kTypeWords, desc.type));
    HALOPS_TRY(fields.take_word("trained", kLayoutWords, desc.trained));
    HALOPS_TRY(fields.take_word("order", kMatrixOrderWords, desc.order));
    return Problem(desc);
}

Result<Problem> take_problem(Fields& fields) {
    if (fields.operator_name() == "depthwise") {
        DepthwiseConv2dDesc desc;
        HALOPS_TRY(take_convolution(fields, desc));
        HALOPS_TRY(fields.take_integer("multiplier", desc.multiplier));
        return Problem(desc);
    }
    if (fields.operator_name() == "conv") {
        Conv2dDesc desc;
        HALOPS_TRY(take_convolution(fields, desc));
        HALOPS_TRY(fields.take_required("out", desc.out_channels));
        HALOPS_TRY(fields.take_integer("groups", desc.groups));
        return Problem(desc);
    }
    if (fields.operator_name() == "separable") {
        SeparableConv2dDesc desc;
        HALOPS_TRY(take_convolution(fields, desc));
        HALOPS_TRY(fields.take_required("out", desc.out_channels));
        HALOPS_TRY(fields.take_integer("multiplier", desc.multiplier));
        HALOPS_TRY(take_chain(fields, "mid", desc.mid_ops));
        return Problem(desc);
    }
    if (fields.operator_name() == "post_ops") {
        PostOpsDesc desc;
        HALOPS_TRY(take_input(fields, desc.input));
        HALOPS_TRY(take_chain(fields, "post", desc.post_ops));
        return Problem(desc);
    }
    if (fields.operator_name() == "fc_weights") return take_fc_weights(fields);
    return invalid("operator: '", fields.operator_name(),
                   "' is not one of depthwise, conv, separable, post_ops, fc_weights");
}

}  // namespace

Result<Problem> parse_problem(std::string_view text) {
    HALOPS_LET(fields, Fields::parse(text));
    HALOPS_LET(problem, take_problem(fields));
    fields.take("name");  // A label for people.
    HALOPS_TRY(fields.check_all_taken());
    HALOPS_TRY(make_job(problem).status());
    return problem;
}

}  // namespace halops
