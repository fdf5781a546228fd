// products of one input   become   one product, and a slice of its result for each
//
// The weights are put side by side only when they are uploaded, so they take no more of the host's memory. An
// activation that all the products share follows the joint one.
//
// One of them may be written into an end of a concatenation, as an Inception block's first branch is. That then grows
// outwards, to hold the others too:
//
//                       |       the concatenation       |
//     channels  | b | c | a | from b | from c | pooled  |
//               |   joint   |
#include <algorithm>

#include "runtime/ir/operations/concatenate.h"
#include "runtime/ir/operations/convolution.h"
#include "runtime/ir/operations/rearrange.h"
#include "runtime/ir/weights.h"
#include "runtime/passes/insertions.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/simple_nodes.h"

namespace halops::ir {
namespace {

// All of the joined result lives until its last slice is read, so a decoder's layers do not all share one.
constexpr size_t kMostSiblings = 4;
// With a multiple of this many channels in each, the slices keep their vectors.
constexpr int64_t kSliceAlignment = 8;

struct Sibling {
    const Node* product;
    const Node* activation = nullptr;
    bool is_part = false;  // Whether its only consumer is a concatenation that may grow.
    bool is_cast = false;  // Whether its result goes only to a cast, as a network's output in f16 does.

    const Node& last() const { return activation != nullptr ? *activation : *product; }
    const Value& result() const { return last().outputs[0]; }
};
using Siblings = std::vector<Sibling>;

size_t channel_axis(const Node& product) {
    return product.as<Convolution>()->layout == Layout::nhwc ? 3 : 1;
}

int64_t channels_of(const Node& product) {
    return product.outputs[0].shape[channel_axis(product)];
}

// Adds the nodes that read the value, through any views. Returns false if the graph's caller does too.
bool find_readers(const Graph& graph, const Value& value, Nodes& readers) {
    for (const Node* node : graph.consumers(value)) {
        if (node->as<Rearrange>() == nullptr) {
            readers.push_back(node);
        } else if (!find_readers(graph, node->outputs[0], readers)) {
            return false;
        }
    }
    return !graph.is_output(value);
}

// A product by itself can take element-wise readers as its tail, and write into a concatenation or an output. Joining
// would cost it that, and so a launch.
bool is_stored_anyway(const Graph& graph, const Sibling& sibling) {
    Nodes readers;
    if (!find_readers(graph, sibling.result(), readers)) return false;
    bool is_stored = false;
    for (const Node* reader : readers) {
        // A result that goes straight into a concatenation is written there, so it is not joined. But a rotary
        // embedding's concatenation copies in any case. It has only slices, and follows no activation.
        const bool has_all = std::count(reader->inputs.begin(), reader->inputs.end(), sibling.result()) > 0;
        if (reader->as<Concatenate>() != nullptr && (has_all || sibling.activation != nullptr)) return false;
        const Role role = reader->operation->role();
        is_stored |= role == Role::multiplies || (readers.size() > 1 && role != Role::maps);
    }
    return is_stored;
}

// A cast is a launch in any case. It can read a slice of any width, and do an activation on the way.
bool is_only_cast(const Graph& graph, const Value& value, int most_between = 1) {
    const Node* reader = graph.only_consumer(value);
    if (expression_in(reader) == nullptr || reader->inputs.size() > 1) return false;
    if (only_converts(reader)) return reader->outputs[0].type != value.type;
    return most_between > 0 && is_only_cast(graph, reader->outputs[0], most_between - 1);
}

// Whether the value only goes into one end of a concatenation of channels, whose consumers could all read a slice.
bool is_outer_part(const Graph& graph, const Value& part, size_t axis) {
    const Node* node = graph.only_consumer(part);
    if (node == nullptr || node->as<Concatenate>() == nullptr || node->as<Concatenate>()->axis != axis) return false;
    const Value& whole = node->outputs[0];
    const Nodes readers = graph.consumers(whole);
    const auto takes_slice = [&](const Node* reader) {
        const Role role = reader->operation->role();
        return reader->inputs[0] == whole &&
               (reader->as<Layer>() != nullptr || role == Role::blends || role == Role::reduces);
    };
    return (node->inputs.front() == part) != (node->inputs.back() == part) && whole.storage() == part.storage() &&
           whole.shape[axis] % kSliceAlignment == 0 && !graph.is_output(whole) &&
           std::all_of(readers.begin(), readers.end(), takes_slice);
}

std::optional<Sibling> as_sibling(const Graph& graph, const Node& node) {
    const auto* layer = node.as<Convolution>();
    if (layer == nullptr || layer->groups != 1 || node.tail || node.inputs[0].is_constant() ||
        !is_float(node.inputs[0].type))
        return std::nullopt;
    Sibling sibling{&node};
    // Slices of any width may leave the joined product without vector stores. Only with one pixel is that sure to cost
    // less than the launch that is saved.
    sibling.is_cast = node.outputs[0].elements() == channels_of(node) && is_only_cast(graph, node.outputs[0]);
    if (sibling.is_cast) return sibling;
    if (channels_of(node) % kSliceAlignment != 0) return std::nullopt;
    const Node* next = graph.only_consumer(node.outputs[0]);
    if (expression_in(next) != nullptr && next->inputs == node.outputs && !next->narrows &&
        next->outputs[0].storage() == node.outputs[0].storage())
        sibling.activation = next;
    sibling.is_part = is_outer_part(graph, sibling.result(), channel_axis(node));
    return sibling.is_part || is_stored_anyway(graph, sibling) ? std::optional(sibling) : std::nullopt;
}

auto fields_of(const Convolution& layer) {
    const WindowDesc& window = layer.window;
    const Padding& pad = window.padding;
    return std::tuple{layer.layout,    layer.weight_order, window.kernel.h,   window.kernel.w, window.stride.h,
                      window.stride.w, window.dilation.h,  window.dilation.w, pad.mode,        pad.top,
                      pad.bottom,      pad.left,           pad.right,         window.rounding};
}

bool may_join(const Siblings& family, const Sibling& next) {
    const Sibling& first = family[0];
    const Node &a = *first.product, &b = *next.product;
    const bool have_same_activation = first.activation != nullptr && next.activation != nullptr
                                          ? have_same_steps(*first.activation, *next.activation)
                                          : first.activation == next.activation;
    return family.size() < kMostSiblings && a.inputs[0] == b.inputs[0] && a.outputs[0].type == b.outputs[0].type &&
           fields_of(*a.as<Convolution>()) == fields_of(*b.as<Convolution>()) && have_same_activation &&
           first.is_cast == next.is_cast &&
           !(next.is_part && std::any_of(family.begin(), family.end(), std::mem_fn(&Sibling::is_part)));
}

// Its output is not yet an array.
Node joint_product(const Siblings& siblings) {
    const Node& first = *siblings[0].product;
    Node joint{first.operation, {first.inputs[0]}};
    Values weights;
    Reals bias;
    bool has_bias = false;
    for (const Sibling& sibling : siblings) {
        const Node* node = sibling.product;
        weights.push_back(node->inputs[1]);
        const Reals own = node->inputs.size() > 2 ? reals_of(node->inputs[2]) : Reals(channels_of(*node));
        bias.insert(bias.end(), own.begin(), own.end());
        has_bias |= node->inputs.size() > 2;
        joint.names.insert(joint.names.end(), node->names.begin(), node->names.end());
        joint.is_sensitive |= node->is_sensitive;
    }
    const auto channels = static_cast<int64_t>(bias.size());
    const size_t axis = first.as<Convolution>()->weight_order == WeightOrder::hwio ? 3 : 0;
    Shape shape = first.inputs[1].shape;
    shape[axis] = channels;
    joint.inputs.push_back(joined_weights(std::move(weights), extent_of(shape, 0, axis), shape));
    if (has_bias) joint.inputs.push_back(from_reals({}, {channels}, bias));
    joint.outputs = {{first.outputs[0].type, first.outputs[0].shape}};
    joint.outputs[0].shape[channel_axis(first)] = channels;
    return joint;
}

// Its output is not yet an array either.
Node joint_activation(const Siblings& siblings, const Value& input) {
    Node joint{siblings[0].activation->operation, {input}, {input}};
    for (const Sibling& sibling : siblings) {
        joint.names.insert(joint.names.end(), sibling.activation->names.begin(), sibling.activation->names.end());
        joint.is_sensitive |= sibling.activation->is_sensitive;
    }
    return joint;
}

// The node's output becomes the places of `whole` from `start` on, along the axis.
void replace_with_slice(Graph& graph, const Node& node, const Value& whole, size_t axis, int64_t start) {
    Runs axes = dense_runs(whole.shape);
    axes[axis].extent = node.outputs[0].shape[axis];
    graph.replace(
        node,
        {std::make_shared<Rearrange>(start * axes[axis].stride, axes), {whole}, node.outputs, {node.names.back()}});
}

// The concatenation takes all of `joint` in place of `part`, which is its end that faces the other parts.
void grow(Graph& graph, const Node& concatenation, const Value& part, const Value& joint, size_t axis) {
    Node grown = concatenation;
    const bool is_first = grown.inputs.front() == part;
    const int64_t added = joint.shape[axis] - part.shape[axis];
    (is_first ? grown.inputs.front() : grown.inputs.back()) = joint;
    grown.outputs[0].shape[axis] += added;
    if (grown.outputs[0].bytes() >= kByteLimit) return;
    const Value whole = Insertions(graph, concatenation).add(std::move(grown));
    replace_with_slice(graph, concatenation, whole, axis, is_first ? added : 0);
}

// They are in the order in which they run.
void join_siblings(Graph& graph, Siblings siblings) {
    Insertions insertions(graph, *siblings[0].product);
    const auto found = std::find_if(siblings.begin(), siblings.end(), std::mem_fn(&Sibling::is_part));
    const Value part = found != siblings.end() ? found->result() : Value();
    const Node* concatenation = found != siblings.end() ? graph.only_consumer(part) : nullptr;
    if (concatenation != nullptr)
        std::iter_swap(found, concatenation->inputs.front() == part ? siblings.end() - 1 : siblings.begin());

    Node joint = joint_product(siblings);
    if (joint.inputs[1].bytes() >= kByteLimit || !can_take(joint).ok()) return;
    const size_t axis = channel_axis(joint);
    Value whole = insertions.add(std::move(joint));
    if (siblings[0].activation != nullptr) whole = insertions.add(joint_activation(siblings, whole));
    int64_t start = 0;
    for (const Sibling& sibling : siblings) {
        replace_with_slice(graph, sibling.last(), whole, axis, start);
        start += sibling.result().shape[axis];
    }
    if (concatenation != nullptr) grow(graph, *concatenation, part, whole, axis);
}

}  // namespace

void join_sibling_products(Graph& graph, bool reads_images) {
    std::map<size_t, std::vector<Siblings>> families;  // By their input's id.
    for (const Node* node : graph.nodes()) {
        const std::optional<Sibling> sibling = as_sibling(graph, *node);
        // In a concatenation that has grown, the next layers write the array that they read, which rules out an image.
        if (!sibling || (sibling->is_part && reads_images)) continue;
        std::vector<Siblings>& of_input = families[node->inputs[0].id];
        const auto family = std::find_if(of_input.begin(), of_input.end(),
                                         [&](const Siblings& siblings) { return may_join(siblings, *sibling); });
        (family != of_input.end() ? *family : of_input.emplace_back()).push_back(*sibling);
    }
    for (const auto& [id, of_input] : families) {
        for (const Siblings& siblings : of_input) {
            if (siblings.size() > 1) join_siblings(graph, siblings);
        }
    }
    graph = graph.pruned();
}

}  // namespace halops::ir
