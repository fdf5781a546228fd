// parts -> concatenation -> element-wise node   becomes   parts -> the node, once for each -> concatenation
//
// Each part's producer then takes the node over, as its tail or into its expression. One part may keep a launch.
#include "runtime/ir/operations/copy.h"
#include "runtime/passes/inlining.h"
#include "runtime/passes/passes.h"

namespace halops::ir {
namespace {

// Whether `fuse_copy` would give this node a copy that `write_in_place` could not drop. After a split, that copy
// would be a launch of its own.
bool saves_a_copy(const Graph& graph, const Node& node) {
    const Node* next = graph.only_consumer(node.outputs[0]);
    return next != nullptr && only_copies(*next) && !is_whole(graph, next->inputs[0]) &&
           Elementwise::reads_well(next->inputs[0]);
}

// The node, for the elements that one copy brings into its input. Its output is not yet an array.
std::optional<Node> for_part(Node node, size_t input, const Node& copy) {
    const Value& place = copy.outputs[0];
    for (size_t i = 0; i < node.inputs.size(); ++i) {
        Value& read = node.inputs[i];
        const std::optional<Value> view =
            i == input ? copy.inputs[0].seen_as(read.storage()) : read.seen_through(place);
        if (!view || !Elementwise::reads_well(*view)) return std::nullopt;
        read = *view;
    }
    node.outputs = {{node.outputs[0].type, place.shape, node.outputs[0].quantization}};
    return can_call(node).ok() ? std::optional(node) : std::nullopt;
}

// Returns the arrays of the parts' results, or none if it leaves the node as it is.
Values split(Graph& graph, const Node& node, size_t input) {
    const Value& read = node.inputs[input];
    const Nodes copies = graph.producers(read);
    if (copies.size() < 2 || !is_whole(graph, read) || !is_only_read(graph, node, read)) return {};
    std::vector<Node> parts;
    size_t launches = 0;
    for (const Node* copy : copies) {
        std::optional<Node> part = only_copies(*copy) ? for_part(node, input, *copy) : std::nullopt;
        if (!part) return {};
        const Node* producer = private_producer(graph, *part, part->inputs[input]);
        const bool is_taken_over = producer != nullptr && (as_tail_of(graph, *producer, *part, input) ||
                                                           merged_with(graph, *producer, *part, input));
        if (!is_taken_over && ++launches > 1) return {};
        parts.push_back(std::move(*part));
    }

    Values results;
    for (size_t i = 0; i < parts.size(); ++i) {
        Node copy = *copies[i];
        graph.remove(*copies[i]);
        copy.inputs = parts[i].outputs = {results.emplace_back(graph.add_array(parts[i].outputs[0]))};
        copy.outputs[0] = copy.outputs[0].seen_as(node.outputs[0].storage());
        copy.outputs[0].id = node.outputs[0].id;
        graph.add(std::move(parts[i]), &node);
        graph.add(std::move(copy), &node);
    }
    graph.remove(node);
    for (const Value& result : results) merge_expressions(graph, *graph.producer(result));
    return results;
}

}  // namespace

// Last to first: a cast of the whole result goes into the steps before it, and they into their own parts' producers.
void split_over_parts(Graph& graph) {
    Values waiting;
    for (const Node* node : graph.nodes()) waiting.push_back(node->outputs[0]);
    while (!waiting.empty()) {
        const Node* node = graph.producer(waiting.back());
        waiting.pop_back();
        if (expression_in(node) == nullptr || !is_whole(graph, node->outputs[0]) || saves_a_copy(graph, *node))
            continue;
        Values results;
        for (size_t input = 0; results.empty() && input < node->inputs.size(); ++input)
            results = split(graph, *node, input);
        waiting.insert(waiting.end(), results.begin(), results.end());
    }
}

}  // namespace halops::ir
