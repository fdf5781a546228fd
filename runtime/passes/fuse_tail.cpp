// operation -> element-wise node   becomes   the operation, with a tail or with a longer one
#include "runtime/passes/inlining.h"
#include "runtime/passes/passes.h"

namespace halops::ir {

bool fuse_tail(Graph& graph, const Node& node) {
    for (size_t input = 0; expression_in(&node) != nullptr && input < node.inputs.size(); ++input) {
        const Node* producer = private_producer(graph, node, node.inputs[input]);
        std::optional<Node> fused = producer != nullptr ? as_tail_of(graph, *producer, node, input) : std::nullopt;
        if (!fused) continue;
        graph.fuse(node, std::move(*fused), {producer});
        return true;
    }
    return false;
}

}  // namespace halops::ir
