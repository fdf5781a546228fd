#include "runtime/passes/simple_nodes.h"

#include <algorithm>
#include <cmath>

#include "runtime/ir/constants.h"
#include "runtime/passes/inlining.h"

namespace halops::ir {

std::optional<float> factor_of(const Node* node) {
    if (expression_in(node) == nullptr || node->inputs.size() != 1 || !is_float(node->inputs[0].type) ||
        !is_float(node->outputs[0].type))
        return std::nullopt;
    if (only_converts(node)) return 1;
    const Step* step = only_step(node);
    if (step != nullptr && step->kind == StepKind::div_by) return 1 / step->numbers[0];
    return step != nullptr && step->kind == StepKind::linear && step->numbers[1] == 0
               ? std::optional<float>(step->numbers[0])
               : std::nullopt;
}

std::optional<double> number_in(const Node& node, Term term) {
    if (!term.is_input) {
        const Step& step = expression_in(&node)->steps()[term.index];
        return step.kind == StepKind::constant ? std::optional(step.numbers[0]) : std::nullopt;
    }
    const Value& input = node.inputs[term.index];
    return is_uniform(input) ? std::optional(real_at(input, 0)) : std::nullopt;
}

bool is_same_number(double a, double b) {
    return a == b && std::signbit(a) == std::signbit(b);
}

bool have_same_steps(const Node& a, const Node& b) {
    const std::vector<Step>&first = expression_in(&a)->steps(), &second = expression_in(&b)->steps();
    return std::equal(first.begin(), first.end(), second.begin(), second.end(), [](const Step& one, const Step& other) {
        return one.kind == other.kind && one.arguments == other.arguments && one.type == other.type &&
               std::equal(one.numbers.begin(), one.numbers.end(), other.numbers.begin(), is_same_number);
    });
}

std::optional<Choice> choice_in(const Node* node) {
    if (expression_in(node) == nullptr) return std::nullopt;
    const std::vector<Step>& steps = expression_in(node)->steps();
    if (steps.empty() || steps.size() > 2 || steps.back().kind != StepKind::where) return std::nullopt;
    const std::vector<Term>& terms = steps.back().arguments;
    const bool number_if_true = number_in(*node, terms[1]).has_value();
    const std::optional<double> number = number_in(*node, terms[number_if_true ? 1 : 2]);
    const Term value = terms[number_if_true ? 2 : 1];
    if (!number || !terms[0].is_input || !value.is_input) return std::nullopt;
    return Choice{node->inputs[terms[0].index], node->inputs[value.index], static_cast<float>(*number), number_if_true};
}

}  // namespace halops::ir
