// element-wise node -> element-wise node   becomes   one, with the steps of both
//
// A value that several nodes read is merged once those nodes have been. So `x * sigmoid(x)` first becomes one node, and
// that, as the only consumer of x, then becomes the tail of x's producer.
#include "runtime/passes/inlining.h"
#include "runtime/passes/passes.h"

namespace halops::ir {
namespace {

bool merge_a_producer(Graph& graph, const Node& node) {
    for (size_t input = 0; input < node.inputs.size(); ++input) {
        const Node* producer = private_producer(graph, node, node.inputs[input]);
        std::optional<Node> merged = producer != nullptr ? merged_with(graph, *producer, node, input) : std::nullopt;
        if (!merged) continue;
        graph.fuse(node, std::move(*merged), {producer});
        // At once, so that it no longer counts as a consumer of its inputs.
        graph.remove(*producer);
        return true;
    }
    return false;
}

}  // namespace

void merge_expressions(Graph& graph, const Node& node) {
    if (expression_in(&node) == nullptr) return;
    while (!fuse_tail(graph, node) && merge_a_producer(graph, node)) {
    }
}

}  // namespace halops::ir
