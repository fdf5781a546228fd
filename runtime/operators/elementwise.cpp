#include "runtime/operators/elementwise.h"

#include "runtime/operators/chain.h"
#include "runtime/operators/fusion.h"
#include "runtime/operators/fusion_text.h"
#include "runtime/operators/storage_types.h"
#include "runtime/operators/table.h"
#include "runtime/operators/walk.h"

namespace halops::detail {
namespace {

// The public description, if a chain of post-ops says it all. That is how people write it, and how tuning files know
// it.
std::optional<PostOpsDesc> as_post_ops(const Expression& expression, const std::vector<TensorDesc>& inputs,
                                       const TensorDesc& output) {
    Fusion tail{expression};
    for (size_t i = 1; i < inputs.size(); ++i) tail.operands.push_back(Operand::of(inputs[i]));
    const auto chain = inputs[0].shape == output.shape ? as_chain(tail, output.shape) : std::nullopt;
    if (!chain) return std::nullopt;
    PostOpsDesc desc{inputs[0], output.view, *chain, output.type};
    if (is_8_bit(output.type)) desc.output_quantization = output.quantization;
    return PostOps::validate(desc).ok() ? std::optional(desc) : std::nullopt;
}

void elementwise_keys(Keys& keys, ElementwiseDesc& desc) {
    keys.extents(desc.output.shape);
    keys.format(desc.output);
    keys.quantization("out_q", desc.output.quantization, desc.output.type);
    const Words examples = {"read(full);read(channel:f16);sin(x0);max(v0,x1);add(v1,v0)",
                            "read(full:s32);read(scalar:s32);mod(x0,x1)",
                            "read(full:s64);read(full:bool);constant(3,s64);div(x0,v0);where(x1,x0,v1)"};
    expression_key(keys, desc.fusion, examples);
}

Result<Task> elementwise_task(const ElementwiseDesc& desc) {
    const Expression& expression = desc.fusion.expression;
    HALOPS_TRY(validate_tensor_of(expression_types(), "output", desc.output));
    if (desc.fusion.operands.size() > contract::kMostInputs)
        return unsupported("expression: it may read at most ", contract::kMostInputs, " operands");
    HALOPS_TRY(with_prefix("expression: ", check_result(expression, storage_of(desc.output))));
    HALOPS_LET(ports, operand_ports(desc.fusion.operands, desc.output, expression_types()));
    Task task = task_with(ports, desc.output, desc, "elementwise" + step_names(expression));
    task.head = desc.fusion;
    return task;
}

// A chain is its task's tail, and any other expression is its head.
Status plan_elementwise(Planner& planner, const Variant& variant) {
    const Task& task = planner.task();
    std::vector<Walked> arrays;
    for (size_t i = 0; i < task.inputs.size(); ++i) arrays.push_back(broadcast_input(task, i, task.output.desc));
    arrays.push_back(Walked::of(planner.output(), task.output.desc));
    const auto* walks = std::any_cast<Walks>(&task.attributes);
    for (size_t i = 0; i < arrays.size(); ++i) {
        arrays[i].sharing = Sharing::aliased;
        if (walks != nullptr) arrays[i].axes = (*walks)[i];
    }
    return launch_expression(planner, variant, task.head ? task.head->expression : tail_of(task),
                             {arrays.begin(), arrays.end() - 1}, arrays.back());
}

const PrivateOperator kElementwise([] {
    OperatorDef definition = definition_with("elementwise", expression_types(), elementwise_keys, elementwise_task);
    definition.implementations = elementwise_implementations;
    return definition;
}());

}  // namespace

Result<Task> elementwise_task_of(const ElementwiseDesc& desc, const std::vector<TensorDesc>& inputs) {
    const std::optional<PostOpsDesc> chain = as_post_ops(desc.fusion.expression, inputs, desc.output);
    return make_task(chain ? spec_of_desc(*chain) : spec_of_desc(desc));
}

Task with_walks(Task task, Walks walks) {
    task.attributes = std::move(walks);
    task.tuning_key.clear();  // No entry of a tuning file was measured with these strides.
    return task;
}

std::vector<Implementation> elementwise_implementations(const Task& task, const Target& target) {
    return one_per_schedule(target, "post_ops", task.inputs[0].desc, plan_elementwise);
}

}  // namespace halops::detail
