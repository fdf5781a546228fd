// a step or two -> two element-wise nodes   becomes   those two, each of which does the steps itself
//
// They then read the steps' input in place of their result, which takes no more bytes, and one launch fewer.
#include <algorithm>

#include "runtime/passes/inlining.h"
#include "runtime/passes/passes.h"

namespace halops::ir {
namespace {

bool is_cheap(const Node& node) {
    constexpr size_t kMostSteps = 2;
    int64_t bytes = 0;
    for (const Value& input : node.inputs) bytes += input.is_constant() ? 0 : bytes_of(input.type);
    return expression_in(&node) != nullptr && expression_in(&node)->steps().size() <= kMostSteps &&
           bytes <= bytes_of(node.outputs[0].type);
}

}  // namespace

void repeat_cheap_steps(Graph& graph, const Node& node) {
    const Value& result = node.outputs[0];
    if (graph.consumer_count(result) != 2 || graph.is_output(result) || !is_cheap(node) || !is_whole(graph, result))
        return;
    const auto sees_result = [&](const Value& read) { return read.shares_array(result); };
    std::vector<std::pair<const Node*, Node>> changed;
    for (const Node* consumer : graph.consumers(result)) {
        const Values& inputs = consumer->inputs;
        if (expression_in(consumer) == nullptr || std::count_if(inputs.begin(), inputs.end(), sees_result) != 1) return;
        const size_t input = std::find_if(inputs.begin(), inputs.end(), sees_result) - inputs.begin();
        std::optional<Node> merged = merged_with(graph, node, *consumer, input);
        if (!merged) return;
        changed.emplace_back(consumer, std::move(*merged));
    }
    for (auto& [consumer, merged] : changed) graph.fuse(*consumer, std::move(merged), {&node});
}

}  // namespace halops::ir
