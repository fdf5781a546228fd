#include "runtime/operators/steps.h"

#include <algorithm>
#include <array>

#include "runtime/base/tensors.h"
#include "runtime/operators/keys.h"

namespace halops::detail {
namespace {

struct StepForm {
    PostOp step;
    std::string_view example;  // Its name, with as many parameters as it takes.
    bool parameters_are_optional = false;

    std::string_view name() const { return example.substr(0, example.find(':')); }
    int parameters() const { return step.operand() ? 0 : std::count(example.begin(), example.end(), ':'); }
};

// Every kind of step, made with these arguments.
std::vector<StepForm> every_step(float a = 1, float b = 1, const Operand& t = {}) {
    return {{PostOp::identity(), "identity"},
            {PostOp::relu(), "relu"},
            {PostOp::relu6(), "relu6"},
            {PostOp::clamp(a, b), "clamp:-1:2"},
            {PostOp::leaky_relu(a), "leaky_relu:0.1"},
            {PostOp::linear(a, b), "linear:2:1"},
            {PostOp::abs(), "abs"},
            {PostOp::square(), "square"},
            {PostOp::sqrt(), "sqrt"},
            {PostOp::sigmoid(), "sigmoid"},
            {PostOp::tanh(a, b), "tanh:1:1", true},
            {PostOp::softplus(), "softplus"},
            {PostOp::elu(a), "elu:1", true},
            {PostOp::swish(a), "swish:1", true},
            {PostOp::gelu(), "gelu"},
            {PostOp::hard_swish(), "hard_swish"},
            {PostOp::add(t), "add:full"},
            {PostOp::mul(t), "mul:channel"},
            {PostOp::prelu(t), "prelu:channel"},
            {PostOp::prelu_slope(t), "prelu_slope:scalar"}};
}

const std::vector<StepForm>& step_forms() {
    static const std::vector<StepForm> kForms = every_step();
    return kForms;
}

const StepForm& form_of(PostOp::Kind kind) {
    return *std::find_if(step_forms().begin(), step_forms().end(),
                         [&](const StepForm& form) { return form.step.kind() == kind; });
}

std::optional<Operand> to_operand(std::string_view text) {
    for (const Operand& named : {Operand::full(), Operand::channel(), Operand::scalar()}) {
        if (word_for(named.shape) == text) return named;
    }
    const auto extents = to_integers(text, 'x');
    if (extents.size() != 4) return std::nullopt;
    return Operand::shaped({extents[0], extents[1], extents[2], extents[3]});
}

}  // namespace

std::string_view name_of(PostOp::Kind kind) {
    return form_of(kind).name();
}

const Words& step_examples() {
    static const Words kExamples = [] {
        Words examples;
        for (const StepForm& form : step_forms()) examples.push_back(form.example);
        return examples;
    }();
    return kExamples;
}

std::string print_step(const PostOp& step) {
    const StepForm& form = form_of(step.kind());
    std::string text(form.name());
    for (int i = 0; i < form.parameters(); ++i) text += concat(":", step.parameter(i));
    const auto& operand = step.operand();
    if (!operand) return text;
    return operand->shape == Operand::Shape::given ? concat(text, ":", to_string(operand->extents))
                                                   : concat(text, ":", word_for(operand->shape));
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
    for (const StepForm& form : every_step(numbers[0], numbers[1], operand.value_or(Operand()))) {
        names += concat(" ", form.name());
        if (parts[0] != form.name()) continue;
        if (form.step.operand()) {
            if (operand) return form.step;
            return invalid(role, ": '", text, "' needs one shape after a colon: full, channel, scalar or NxHxWxC");
        }
        if (all_numbers && (given == form.parameters() || (given == 0 && form.parameters_are_optional)))
            return form.step;
        if (form.parameters() == 0) return invalid(role, ": '", text, "' must have no parameters");
        return invalid(role, ": '", text, "' must have ", form.parameters_are_optional ? "none or " : "",
                       form.parameters(), " number(s) within the range of f32, each after a colon");
    }
    return invalid(role, ": '", parts[0], "' is not one of", names);
}

}  // namespace halops::detail
