// The element-wise operator for any expression. It is private: `PostOps` is its public form, for chains.
#pragma once

#include "runtime/selection/operator_def.h"

namespace halops::detail {

struct ElementwiseDesc {
    TensorDesc output = {};
    Fusion fusion = {Expression(std::vector<DataType>())};  // Each of its inputs is an operand.
};

// For each input and then the output, the axes that its elements lie along, fastest first.
using Walks = std::vector<std::vector<Axis>>;

// A task of `PostOps` if that can say it, and otherwise of this operator. `inputs` has each operand's tensor.
Result<Task> elementwise_task_of(const ElementwiseDesc& desc, const std::vector<TensorDesc>& inputs);

// A task of either operator, whose arrays lie so in place of what their views say.
Task with_walks(Task task, Walks walks);

std::vector<Implementation> elementwise_implementations(const Task& task, const Target& target);

}  // namespace halops::detail
