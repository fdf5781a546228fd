#include "runtime/ir/operations/elementwise.h"

#include <algorithm>

#include "contract/walk.h"
#include "runtime/ir/calls.h"
#include "runtime/ir/layouts.h"
#include "runtime/operators/elementwise.h"
#include "runtime/operators/fusion.h"
#include "runtime/operators/storage_types.h"
#include "runtime/operators/table.h"

namespace halops::ir {
namespace {

bool can_walk(const Value& view) {
    const Runs runs = view.places();
    return runs.size() <= contract::kTensorAxes &&
           std::all_of(runs.begin(), runs.end(), [](const Axis& run) { return run.stride >= 0; });
}

}  // namespace

Values Elementwise::infer(const Values& inputs) const {
    Value output{expression.type_of(expression.result())};
    for (const Value& input : inputs) output.shape = broadcast(output.shape, input.shape);
    return {output};
}

double Elementwise::work(const Node& node) const {
    return static_cast<double>(node.outputs[0].elements()) * static_cast<double>(1 + expression.steps().size());
}

void Elementwise::check(const Node& node) const {
    const std::vector<DataType> types = expression_types();
    for (const Values* values : {&node.inputs, &node.outputs}) {
        for (const Value& value : *values) {
            if (std::count(types.begin(), types.end(), value.type) == 0) throw UnsupportedType(name(), value.type);
        }
    }
}

// The output gets the layout of the largest input, so that this node can become the tail of that input's producer.
void Elementwise::lay_out(Node node, Layouts& layouts) const {
    const Shape& shape = node.outputs[0].shape;
    const Value& model = node.inputs[largest_varying(node.inputs)];
    // Weights that are unpacked in each run come out dense, though their bytes lack an axis.
    const Layouts::Numbering numbering(
        shape, model.is_constant() ? own_order(shape.size())
                                   : layouts.order_of(model.reshaped(with_rank(model.shape, shape.size()))));
    for (Value& input : node.inputs) layouts.read(node, input, numbering, reads_well);
    layouts.write(node.outputs[0], numbering);
    layouts.add(std::move(node));
}

Call Elementwise::call(const Node& node) const {
    // The kernel takes strides that no `View` can state. The problem then describes dense tensors in their place.
    Walks walks;
    bool are_views = true;
    const auto describe = [&](const Value& value, const std::optional<TensorDesc>& view) {
        if (!can_walk(value)) throw Error(unsupported("a value of ", value.shape, " lies in too many runs"));
        const Runs runs = value.places();
        walks.emplace_back(runs.rbegin(), runs.rend());
        are_views &= view.has_value();
        return view.value_or(TensorDesc{value.type,
                                        Layout::nhwc,
                                        dims_of(value.shape, Layout::nhwc),
                                        {{}, alignment_of(value)},
                                        value.quantization});
    };
    std::vector<TensorDesc> inputs;
    for (const Value& input : node.inputs) inputs.push_back(describe(input, as_operand(input)));
    const TensorDesc output = describe(node.outputs[0], as_tensor(node.outputs[0]));

    ElementwiseDesc desc{output, {expression}};
    for (const TensorDesc& input : inputs)
        desc.fusion.operands.push_back(with_named_shape(Operand::of(input), output.shape));
    Task task = elementwise_task_of(desc, inputs).value();
    return {are_views ? std::move(task) : with_walks(std::move(task), std::move(walks)), node.inputs, {}};
}

bool Elementwise::reads_well(const Value& view) {
    // A few interleaved planes still use whole cache lines, and a small tensor takes less time than another launch.
    constexpr int64_t kFewPlanes = 4, kSmall = 1 << 16;
    const Runs runs = view.places();
    if (!can_walk(view)) return false;
    if (runs.empty() || runs.back().stride <= 1) return true;
    // A constant is copied only once, on the host.
    return !view.is_constant() &&
           (std::min(runs.back().extent, runs.back().stride) <= kFewPlanes || view.elements() <= kSmall);
}

const Expression* expression_in(const Node* node) {
    const auto* operation = node != nullptr ? node->as<Elementwise>() : nullptr;
    return operation != nullptr ? &operation->expression : nullptr;
}

const Step* only_step(const Node* node) {
    const Expression* expression = expression_in(node);
    return expression != nullptr && expression->steps().size() == 1 ? expression->steps().data() : nullptr;
}

bool only_converts(const Node* node) {
    return expression_in(node) != nullptr && expression_in(node)->steps().empty();
}

Term Formula::read(const Value& value) {
    const auto found = std::find(inputs.begin(), inputs.end(), value);
    if (found != inputs.end()) return Term::input(found - inputs.begin());
    inputs.push_back(value);
    return expression.add_input(computing_type(value.type));
}

Node Formula::node(const Value& output) const {
    return {std::make_shared<Elementwise>(expression), inputs, {output}};
}

}  // namespace halops::ir
