// ShuffleNet splits a shuffled value into x1 and x2, makes b of x2, and shuffles the concatenation of x1 and b. Each
// half would take a copy. Instead, one copy writes both, and b is written after them:
//
//     channels   | x1 | x2 | b |        The next shuffle reads the first and the last third.
#include "runtime/ir/operations/concatenate.h"
#include "runtime/ir/operations/copy.h"
#include "runtime/ir/operations/rearrange.h"
#include "runtime/passes/insertions.h"
#include "runtime/passes/passes.h"

namespace halops::ir {
namespace {

const Rearrange* rearrangement_in(const Node* node) {
    return node != nullptr ? node->as<Rearrange>() : nullptr;
}

// Whether the node reorders a value of this shape along the axis, and along no other.
bool is_shuffle(const Node* node, const Shape& shape, size_t axis) {
    const Rearrange* moves = rearrangement_in(node);
    const int64_t elements = saturating_product(shape);
    if (moves == nullptr || node->inputs[0].elements() != elements || node->outputs[0].elements() != elements)
        return false;
    const auto axes = reshape(moves->axes, shape);
    const Runs dense = dense_runs(shape);
    for (size_t i = 0; axes && i < shape.size(); ++i) {
        if ((fewest((*axes)[i]) == fewest({dense[i]})) == (i == axis)) return false;
    }
    return axes.has_value();
}

bool is_first_half(const Node* node, const Shape& shape, size_t axis) {
    const Rearrange* slice = rearrangement_in(node);
    Runs half = dense_runs(shape);
    half[axis].extent /= 2;
    return slice != nullptr && node->inputs[0].shape == shape && slice->first == 0 &&
           fewest(slice->axes) == fewest(half);
}

// Whether a layer reads a slice of the value. Other nodes can follow a shuffle's strides, and need no copy.
bool feeds_a_layer(const Graph& graph, const Value& value) {
    for (const Node* slice : graph.consumers(value)) {
        for (const Node* reader : graph.consumers(slice->outputs[0])) {
            if (rearrangement_in(slice) != nullptr && reader->operation->role() == Role::multiplies) return true;
        }
    }
    return false;
}

}  // namespace

void shuffle_once(Graph& graph, const Node& node) {
    const auto* concatenation = node.as<Concatenate>();
    if (concatenation == nullptr || node.inputs.size() != 2 || node.inputs[0].shape != node.inputs[1].shape) return;
    const Value& result = node.outputs[0];
    const size_t axis = concatenation->axis;
    const Node* slice = graph.exclusive_producer(node.inputs[0]);
    if (!is_first_half(slice, result.shape, axis) || !is_shuffle(graph.only_consumer(result), result.shape, axis))
        return;
    const Value shuffled = slice->inputs[0].seen_as(node.inputs[0].storage());
    const Node* shuffle = graph.producer(shuffled);
    Value thirds = result;
    thirds.shape[axis] += node.inputs[1].shape[axis];
    if (!is_shuffle(shuffle, result.shape, axis) || !feeds_a_layer(graph, shuffled) ||
        shuffled.storage() != result.storage() || thirds.bytes() >= kByteLimit)
        return;

    const int64_t third = extent_of(node.inputs[0].shape, axis);
    const Runs axes = {{extent_of(result.shape, 0, axis), 3 * third}, {2, 2 * third}, {third, 1}};
    // With an odd number of groups, the middle one would span x2, which strides cannot skip.
    if (!follow(axes, 0, rearrangement_in(graph.only_consumer(result))->axes)) return;

    const Value view = Insertions(graph, *shuffle).add(*shuffle).reshaped(result.shape);
    graph.replace(*shuffle,
                  {std::make_shared<Copy>(), {view}, {shuffle->outputs[0].reshaped(result.shape)}, node.names});
    thirds = Insertions(graph, node).add({node.operation, {shuffled, node.inputs[1]}, {thirds}, node.names});
    graph.replace(node,
                  {std::make_shared<Rearrange>(0, axes), {thirds}, {result.reshaped(extents_of(axes))}, node.names});
}

}  // namespace halops::ir
