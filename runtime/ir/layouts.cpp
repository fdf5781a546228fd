#include "runtime/ir/layouts.h"

#include <algorithm>

#include "runtime/ir/calls.h"
#include "runtime/ir/constants.h"
#include "runtime/ir/operations/copy.h"

namespace halops::ir {
namespace {

std::optional<Value> numbered(const Value& physical, const Layouts::Numbering& numbering) {
    std::optional<Value> view = physical.broadcast_to(numbering.full);
    if (view) view = view->transposed(numbering.order);
    return view ? std::optional(view->reshaped(numbering.shape)) : std::nullopt;
}

// A dense array whose axes lie in this order, as a value that has them in their own.
Value lying_in(const AxisOrder& order, Value array, const Shape& shape) {
    array.shape = shape;
    array.runs = dense_runs(shape, order);
    return array;
}

}  // namespace

Layouts::Numbering::Numbering(Shape full_shape, AxisOrder axis_order, const std::optional<Shape>& joined)
    : full(std::move(full_shape)), order(std::move(axis_order)), shape(joined.value_or(permuted(full, order))) {}

Value Layouts::find(const Value& logical) const {
    const auto found = locations_.find(logical.id);
    if (found == locations_.end()) return logical;
    return found->second.physical.reshaped(logical.shape).seen_as(logical.storage());
}

AxisOrder Layouts::order_of(const Value& logical) const {
    Integers strides(logical.shape.size());
    const auto axes = reshape(find(logical).places(), logical.shape);
    for (size_t i = 0; axes && i < strides.size(); ++i) {
        for (const Axis& run : (*axes)[i]) strides[i] = std::max(strides[i], std::abs(run.stride));
        if (strides[i] == 0) strides[i] = INT64_MAX;
    }
    return by_falling(strides);
}

void Layouts::note(const Node& node, Value physical) {
    const bool is_view = physical.shares_array(find(node.inputs[0]));
    locations_[node.outputs[0].id] = {std::move(physical),
                                      is_view ? names_with(node.inputs[0], node.names) : std::vector<std::string>()};
}

Value Layouts::add_logical(const Value& physical) {
    Value logical = graph_.add_array(physical);
    locations_[logical.id] = {physical};
    return logical;
}

void Layouts::read(Node& node, Value& value, const Numbering& numbering, Accepts accepts) {
    value.shape = with_rank(value.shape, numbering.full.size());
    std::optional<Value> view = numbered(find(value), numbering);
    if (view && accepts(*view)) {
        node.names = names_with(value, node.names);
    } else {
        const Value arranged = arrange(value, numbering.order, node.names);
        view = numbered(arranged, numbering);
        // It repeats along more axes than the kernel can follow.
        if (!view || !accepts(*view))
            view = numbered(dense_copy(*arranged.broadcast_to(numbering.full), numbering.order, node.names), numbering);
    }
    value = *view;
}

void Layouts::write(Value& value, const Numbering& numbering) {
    locations_[value.id] = {lying_in(numbering.order, value, numbering.full)};
    value.shape = numbering.shape;
}

void Layouts::write_with_tail(Node& node, const Numbering& numbering) {
    for (size_t i = 0; node.tail && i < node.tail->operands.size(); ++i)
        read(node, node.tail->operands[i], numbering, is_operand);
    write(node.outputs[0], numbering);
}

void Layouts::add_image_node(Node node, Layout layout, OperationPtr operation, bool in_any_order) {
    AxisOrder order = layout == Layout::nhwc ? own_order(4) : AxisOrder{0, 2, 3, 1};
    // A copy costs a convolution less than a slower schedule does.
    const Accepts accepts = operation->role() == Role::multiplies ? is_vector_tensor : is_tensor;
    const auto needs_copy = [&](const AxisOrder& axes) {
        const std::optional<Value> view = find(node.inputs[0]).transposed(axes);
        return !view || !accepts(*view);
    };
    if (in_any_order && needs_copy(order)) {
        const AxisOrder lying = order_of(node.inputs[0]);
        if (lying.back() == order.back() && !needs_copy(lying)) order = lying;
    }
    read(node, node.inputs[0], {node.inputs[0].shape, order}, accepts);
    write_with_tail(node, {node.outputs[0].shape, order});
    node.operation = std::move(operation);
    add(std::move(node));
}

void Layouts::copy(Value from, const Value& to, const std::vector<std::string>& names, const Copy* borders) {
    const Copy plain;
    std::optional<Node> node = (borders != nullptr ? *borders : plain).between(from, to);
    if (!node) {
        // In the shape of its own runs, any value is one copy away from a dense one.
        from = dense_copy(from.reshaped(extents_of(from.places())), {}, names).reshaped(from.shape);
        node = (borders != nullptr ? *borders : plain).between(from, to);
    }
    node->names = names;
    add(std::move(*node));
}

Value Layouts::dense_copy(const Value& physical, const AxisOrder& order, const std::vector<std::string>& names) {
    if (physical.is_constant()) {
        const std::optional<Value> view = physical.transposed(order);
        return lying_in(order, gathered(view ? *view : *gathered(physical).transposed(order)), physical.shape);
    }
    Value dense = lying_in(order, graph_.add_array(physical), physical.shape);
    copy(physical, dense, names);
    return dense;
}

Value Layouts::arrange(const Value& logical, const AxisOrder& order, const std::vector<std::string>& names) {
    const std::vector<std::string> movers = names_with(logical, {});
    Value dense = dense_copy(find(logical), order, movers.empty() ? names : movers);
    if (!logical.is_constant()) locations_[logical.id] = {dense};
    return dense;
}

std::vector<std::string> Layouts::names_with(const Value& logical, const std::vector<std::string>& names) const {
    constexpr ptrdiff_t kMostMovers = 8;
    std::vector<std::string> all;
    if (const auto found = locations_.find(logical.id); found != locations_.end()) {
        const std::vector<std::string>& movers = found->second.names;
        all.assign(movers.end() - std::min(kMostMovers, movers.end() - movers.begin()), movers.end());
    }
    all.insert(all.end(), names.begin(), names.end());
    return all;
}

bool is_tensor(const Value& view) {
    return as_tensor(view).has_value();
}

bool is_operand(const Value& view) {
    return as_operand(view).has_value();
}

bool is_vector_tensor(const Value& view) {
    const std::optional<TensorDesc> tensor = as_tensor(view);
    return tensor && keeps_vectors(*tensor);
}

}  // namespace halops::ir
