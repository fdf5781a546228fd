#include "harness/expected/expected.h"
#include "harness/failure.h"
#include "reference/evaluators.h"
#include "runtime/graph/problems.h"
#include "runtime/ir/operations/elementwise.h"

namespace halops::harness {
namespace {

using detail::is_8_bit;
using detail::is_float;

Tolerance tolerance_of(const Problem& problem, const ir::Node& node) {
    const ir::Value& output = node.outputs[0];
    const detail::Storage own = node.own_result();
    const bool is_stored_again = (is_float(own.type) || is_8_bit(own.type)) && own != node.inputs[0].storage();
    if (node.operation->only_picks() && !node.head && !node.tail && !is_stored_again) return Tolerance::exact();
    // A block may store each tensor between its layers in the output's type.
    if (std::holds_alternative<SeparableConv2dDesc>(problem) && output.type == DataType::f16) return {2e-3, 2e-3};
    const std::vector<WeightSignature> arrays = require(signature(problem)).weights;
    const bool expands = !arrays.empty() && arrays[0].place == &Weights::expand_weights;
    if (expands && output.type == DataType::f16) return {3e-3, 3e-3};
    if (is_float(output.type)) return Tolerance::usual(output.type);
    // An 8-bit convolution's arithmetic is documented to the last bit.
    const bool may_be_a_step_off = is_8_bit(output.type) && node.operation->role() != ir::Role::multiplies;
    return {0, 1e-5, may_be_a_step_off ? 1.0 : 0.0};
}

// `node` reads constants. An element-wise node counts as a tail on its first input.
void describe_tail(const ir::Node& node, Expected& expected) {
    const ir::Shape& shape = node.outputs[0].shape;
    ir::Value own;
    if (const detail::Expression* expression = ir::expression_in(&node)) {
        own = ir::gathered(*node.inputs[0].broadcast_to(shape));
        expected.tail = *expression;
        expected.operands = {node.inputs.begin() + 1, node.inputs.end()};
    } else if (node.tail) {
        own = reference::own_results(node)[0];
        expected.tail = node.tail->expression;
        expected.operands = node.tail->operands;
        if (is_8_bit(node.tail->own_result.type) && node.tail->rounds_first) {
            own = reference::stored_as(node.tail->own_result, own);
            expected.step_before_tail = own.quantization.scale;
        }
    }
    expected.before_tail = own.is_constant() ? ir::reals_of(own) : expected.values;
    for (ir::Value& operand : expected.operands) operand = *operand.broadcast_to(shape);
}

}  // namespace

Expected expect_of_nodes(const Problem& problem, const Sample& sample) {
    const Signature arrays = require(signature(problem));
    ir::Builder builder;
    ir::Values inputs, constants, weights;
    for (size_t i = 0; i <= arrays.operands.size(); ++i) {
        const TensorDesc& tensor = i == 0 ? arrays.input : arrays.operands[i - 1];
        inputs.push_back(builder.add_input({}, {tensor.type, {tensor.elements()}}));
        constants.push_back((i == 0 ? sample.input : sample.operands.at(i - 1)).as_constant(inputs.back()));
    }
    for (const WeightSignature& array : arrays.weights)
        weights.push_back(sample.array(array).as_constant({array.type, array.shape}));
    for (const ir::Value& output : ir::add_problem(builder, problem, inputs, weights))
        builder.graph().add_output({}, output);

    ir::Node last;
    const ir::Values outputs = reference::evaluate(
        builder.graph(), constants,
        [&](const ir::Node&, const ir::Node& with_constants, ir::Values&) { last = with_constants; });
    Expected expected{arrays.output};
    for (size_t i = 1; i < outputs.size(); ++i) expected.more_outputs.emplace_back(outputs[i]);
    const bool has_reals = is_float(arrays.input.type) || is_8_bit(arrays.input.type) || is_float(arrays.output.type) ||
                           is_8_bit(arrays.output.type);
    if (std::holds_alternative<CopyDesc>(problem) || !has_reals) {
        expected.bits = HostArray(outputs[0]);
        return expected;
    }
    expected.values = ir::reals_of(outputs[0].seen_as({outputs[0].type}));
    expected.tolerance = tolerance_of(problem, last);
    describe_tail(last, expected);
    return expected;
}

}  // namespace halops::harness
