// two element-wise launches that compute the same   become   the first
//
// Exporters often spell a mask out again for each layer. This comes after the fusions, as a repeat that has become part
// of another launch costs less than a stored result would.
#include <algorithm>

#include "runtime/ir/constants.h"
#include "runtime/passes/inlining.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/simple_nodes.h"

namespace halops::ir {
namespace {

// Each use of a number is often a constant of its own.
bool is_same_value(const Value& a, const Value& b) {
    const auto is_number = [](const Value& value) {
        return value.is_constant() && value.constant->count == 1 && is_float(value.type);
    };
    return a == b || (is_number(a) && is_number(b) && a.type == b.type && is_same_number(real_at(a, 0), real_at(b, 0)));
}

bool compute_the_same(const Node& a, const Node& b) {
    return a.narrows == b.narrows && a.outputs[0].storage() == b.outputs[0].storage() &&
           a.outputs[0].shape == b.outputs[0].shape && have_same_steps(a, b) &&
           std::equal(a.inputs.begin(), a.inputs.end(), b.inputs.begin(), b.inputs.end(), is_same_value);
}

}  // namespace

void drop_repeats(Graph& graph, const Node& node) {
    // Each pair of an array's consumers is compared, so their number is bounded.
    constexpr size_t kMostConsumers = 256;
    const auto writes_own_array = [&](const Node* one) {
        return expression_in(one) != nullptr && is_whole(graph, one->outputs[0]) && !graph.is_output(one->outputs[0]);
    };
    if (!writes_own_array(&node)) return;
    const Value& input = node.inputs[largest_varying(node.inputs)];
    if (graph.consumer_count(input) > kMostConsumers) return;
    Nodes later = graph.consumers(input);
    later.erase(later.begin(), std::find(later.begin(), later.end(), &node));
    for (const Node* repeat : later) {
        if (repeat == &node || !writes_own_array(repeat) || !compute_the_same(node, *repeat)) continue;
        for (const Node* consumer : graph.consumers(repeat->outputs[0])) {
            Node changed = *consumer;
            for (Value* read : changed.reads()) {
                if (read->shares_array(repeat->outputs[0])) read->id = node.outputs[0].id;
            }
            graph.replace(*consumer, std::move(changed));
        }
    }
}

}  // namespace halops::ir
