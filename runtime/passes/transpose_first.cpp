// element-wise nodes -> array -> transposing copy   becomes   the nodes, each writing its part of the copy's result
//
// One input that they would then read badly is transposed first, if its type is narrower. So an f16 network transposes
// its output before the cast to f32, which moves half as many bytes.
#include <utility>

#include "runtime/ir/operations/copy.h"
#include "runtime/passes/inlining.h"
#include "runtime/passes/passes.h"

namespace halops::ir {
namespace {

AxisOrder lying_order(const Runs& runs) {
    Integers strides;
    for (const Axis& run : runs) strides.push_back(run.stride);
    return by_falling(strides);
}

// The node, writing into `target` what it wrote into its array, and numbering its elements as they lie there.
std::optional<Node> writing_into(const Value& target, Node node) {
    Value& output = node.outputs[0];
    const std::optional<Value> part = target.seen_through(output);
    if (!part || part->elements() == 1) return std::nullopt;
    output = part->seen_as(output.storage());
    const Runs runs = output.places();
    std::vector<Value*> values = node.reads();
    values.push_back(&output);
    for (Value* value : values) {
        const std::optional<Value> view = value->reshaped(extents_of(runs)).transposed(lying_order(runs));
        if (!view) return std::nullopt;
        *value = *view;
    }
    return Elementwise::reads_well(output) ? std::optional(std::move(node)) : std::nullopt;
}

// A constant is judged like any other view, as a copy of it would spell out each axis along which it repeats.
bool reads_badly(Value view) {
    view.constant = nullptr;
    return !Elementwise::reads_well(view);
}

}  // namespace

void transpose_first(Graph& graph, const Node& node) {
    if (!only_copies(node)) return;
    const Value& read = node.inputs[0];
    if (is_whole(graph, read) || graph.only_consumer(read) != &node || graph.is_input(read)) return;
    const AxisOrder order = by_falling(*read.strides());
    const std::optional<Value> source = read.transposed(order), target = node.outputs[0].transposed(order);
    if (!source || !target || !is_whole(graph, *source)) return;

    std::vector<std::pair<const Node*, Node>> changed;
    std::optional<Node> copy;
    const Node* after_copy = nullptr;
    for (const Node* producer : graph.producers(read)) {
        std::optional<Node> own = expression_in(producer) != nullptr ? writing_into(*target, *producer) : std::nullopt;
        if (!own) return;
        for (Value& input : own->inputs) {
            if (!reads_badly(input)) continue;
            if (copy || input.is_constant() || bytes_of(input.type) >= bytes_of(read.type)) return;
            const Value dense = graph.add_array(input);
            copy = Copy().between(std::exchange(input, dense), dense);
            if (!copy) return;
            copy->names = producer->names;
            after_copy = producer;
        }
        if (!can_call(*own).ok()) return;
        changed.emplace_back(producer, std::move(*own));
    }
    if (copy) graph.add(std::move(*copy), after_copy);
    for (auto& [producer, own] : changed) graph.replace(*producer, std::move(own));
    graph.remove(node);
}

}  // namespace halops::ir
