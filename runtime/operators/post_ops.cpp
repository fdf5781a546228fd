#include "runtime/operators/post_ops.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>

#include "halops/problem.h"
#include "runtime/errors.h"
#include "runtime/operators/tensors.h"

namespace halops {

using namespace detail;

namespace {

Status validate_parameters(const std::string& role, const PostOp& step) {
    const float a = step.parameter(0);
    const float b = step.parameter(1);
    if (std::isnan(a) || std::isnan(b)) return invalid(role, ": a parameter is NaN");
    if (step.kind() == PostOp::Kind::clamp) {
        return a <= b ? Status() : invalid(role, ": lo, ", std::setprecision(9), a, ", is over hi, ", b);
    }
    if (std::isinf(a) || std::isinf(b)) return invalid(role, ": a parameter is infinite, which only a clamp's may be");
    return {};
}

Status validate_operand(const std::string& role, const Operand& operand, const TensorDesc& output) {
    HALOPS_TRY(check_enumerator(role + " operand shape", operand.shape, Operand::Shape::given));
    HALOPS_TRY(check_enumerator(role + " operand type", operand.type.value_or(output.type), DataType::f64));
    if (operand.type.value_or(output.type) != output.type) {
        return invalid(role, ": the operand's type, ", to_string(*operand.type), ", is not the output's, ",
                       to_string(output.type));
    }
    if (operand.layout.value_or(output.layout) != output.layout) {
        return invalid(role, ": the operand's layout, ", to_string(*operand.layout), ", is not the output's, ",
                       to_string(output.layout));
    }
    const TensorDesc desc = operand_desc(operand, output);
    for (const auto axis : {&Dims::n, &Dims::h, &Dims::w, &Dims::c}) {
        if (desc.shape.*axis != 1 && desc.shape.*axis != output.shape.*axis) {
            return invalid(role, ": the operand's shape, ", to_string(desc.shape),
                           ", does not broadcast to the output's, ", to_string(output.shape),
                           ": each extent must be the output's or 1");
        }
    }
    return validate_tensor(role + " operand", desc);
}

// The output's axes with the operand's strides, which are zero where it is broadcast.
std::vector<Axis> broadcast_axes(const TensorDesc& operand, const TensorDesc& output) {
    std::vector<Axis> result = axes(operand);
    const std::vector<Axis> wanted = axes(output);
    for (size_t i = 0; i < result.size(); ++i) {
        if (result[i].extent != wanted[i].extent) result[i] = {wanted[i].extent, 0};
    }
    return result;
}

}  // namespace

TensorDesc operand_desc(const Operand& operand, const TensorDesc& output) {
    TensorDesc desc{output.type, output.layout, operand.extents, operand.view};
    if (operand.shape == Operand::Shape::full) desc.shape = output.shape;
    if (operand.shape == Operand::Shape::channel) desc.shape = {1, 1, 1, output.shape.c};
    if (operand.shape == Operand::Shape::scalar) desc.shape = {1, 1, 1, 1};
    return desc;
}

const char* detail::name_of(PostOp::Kind kind) {
    constexpr std::array kNames = {"identity", "relu",       "relu6",   "clamp", "leaky_relu", "linear",     "abs",
                                   "square",   "sqrt",       "sigmoid", "tanh",  "softplus",   "elu",        "swish",
                                   "gelu",     "hard_swish", "add",     "mul",   "prelu",      "prelu_slope"};
    static_assert(kNames.size() == static_cast<size_t>(PostOp::Kind::prelu_slope) + 1);
    return kNames[static_cast<size_t>(kind)];
}

Status detail::validate_post_ops(const std::vector<PostOp>& chain, const TensorDesc& output, const char* name) {
    int operands = 0;
    for (size_t i = 0; i < chain.size(); ++i) {
        const std::string role = concat(name, " ", i + 1, " (", name_of(chain[i].kind()), ")");
        if (i >= kMaxPostOps)
            return invalid(role, ": a chain of ", chain.size(), " is over the limit of ", kMaxPostOps);
        HALOPS_TRY(validate_parameters(role, chain[i]));
        if (!chain[i].operand()) continue;
        if (++operands > kMaxOperands)
            return invalid(role, ": at most ", kMaxOperands, " post-ops may have a tensor operand");
        HALOPS_TRY(validate_operand(role, *chain[i].operand(), output));
    }
    return {};
}

std::vector<TensorDesc> detail::operands_of(const std::vector<PostOp>& chain, const TensorDesc& output) {
    std::vector<TensorDesc> operands;
    for (const PostOp& step : chain) {
        if (step.operand()) operands.push_back(operand_desc(*step.operand(), output));
    }
    return operands;
}

void detail::bind_chain(const std::vector<PostOp>& chain, const char* name, Bindings& bindings) {
    for (size_t i = 0; i < kMaxPostOps; ++i) {
        const PostOp step = i < chain.size() ? chain[i] : PostOp::identity();
        bindings.scalars[concat("fixed_", name, "_", i)] = static_cast<int>(step.kind());
        bindings.scalars[concat(name, "_a_", i)] = step.parameter(0);
        bindings.scalars[concat(name, "_b_", i)] = step.parameter(1);
    }
}

void detail::bind_post_ops(const std::vector<PostOp>& chain, const TensorDesc& output, int lanes, Bindings& bindings) {
    bind_chain(chain, "step", bindings);
    const auto first = std::find_if(chain.begin(), chain.end(), [](const PostOp& step) { return step.operand(); });
    bindings.scalars["fixed_first_operand_step"] =
        first == chain.end() ? 0 : static_cast<double>(first - chain.begin());

    const std::vector<TensorDesc> operands = operands_of(chain, output);
    const Dims& shape = output.shape;
    const Bindings::Array unused{{}, {{shape.c, 1}, {shape.w, 0}, {shape.h, 0}, {shape.n, 0}}};
    for (size_t i = 0; i < kMaxOperands; ++i) {
        const bool present = i < operands.size();
        const bool aligned = present && operands[i].shape.c == shape.c && is_aligned(operands[i], lanes);
        for (const auto& [form, used] : {std::pair{"aligned", aligned}, std::pair{"strided", present && !aligned}}) {
            bindings.scalars[concat("fixed_is_", form, "_", i)] = used ? 1 : 0;
            bindings.arrays[concat(form, "_operand_", i)] =
                used ? Bindings::Array{operand_slot(i), broadcast_axes(operands[i], output)} : unused;
        }
    }
}

}  // namespace halops
