// Where each value lies while a graph is laid out. Operations write their `lay_out` with it.
//
// A *logical* value is one of the graph as it was built: dense, with the model's order of axes. A *physical* value has
// the same elements, wherever they really lie. An operation that only moves elements notes a new physical value, and
// needs no launch. One that computes reads a physical value if its kernels take the strides, and a copy if they do not.
#pragma once

#include <utility>

#include "runtime/ir/graph.h"

namespace halops::ir {

class Copy;

class Layouts {
public:
    // How a kernel numbers a value's elements: the axes of `full` in this order, and then joined into `shape`.
    struct Numbering {
        Numbering(Shape full_shape, AxisOrder axis_order, const std::optional<Shape>& joined = {});
        Shape full;
        AxisOrder order;
        Shape shape;
    };
    using Accepts = bool (*)(const Value& view);

    // It adds nodes to this graph, which has the logical graph's arrays.
    explicit Layouts(Graph& graph) : graph_(graph) {}

    // The physical value, in the logical one's shape.
    Value find(const Value& logical) const;
    // The value's axes, from the largest stride to the smallest. Axes of one element and broadcast axes come first.
    AxisOrder order_of(const Value& logical) const;

    // Says where the output of a node lies that needs no launch.
    void note(const Node& node, Value physical);
    // A new logical value for a physical one.
    Value add_logical(const Value& physical);
    // A new logical value that a node is yet to write.
    Value add_output(const Value& like) { return graph_.add_array(like); }

    // These turn one of a node's logical values into a physical one. A value that is read is broadcast, and is first
    // copied unless the kernel accepts the view.
    void read(Node& node, Value& value, const Numbering& numbering, Accepts accepts);
    void write(Value& value, const Numbering& numbering);
    // `write` for the node's first output, and `read` for the operands of its tail.
    void write_with_tail(Node& node, const Numbering& numbering);
    // Adds a node whose values are all physical.
    void add(Node node) { graph_.add(std::move(node)); }

    // Does all of that for a node from one image to another, whose operation has a `layout`. Kernels work in NHWC.
    // With `in_any_order`, the batch, the rows and the columns change places if that saves a copy of the input.
    template <class Class>
    void add_in_nhwc(const Node& node, Class operation, bool in_any_order = false) {
        const Layout layout = std::exchange(operation.layout, Layout::nhwc);
        add_image_node(node, layout, std::make_shared<Class>(std::move(operation)), in_any_order);
    }

    // From one physical value to another, whose shape is the same but for the borders. `to` has a stride for each axis.
    void copy(Value from, const Value& to, const std::vector<std::string>& names, const Copy* borders = nullptr);
    // Copies the value into a dense array with its axes in this order, where it lies from now on.
    Value arrange(const Value& logical, const AxisOrder& order, const std::vector<std::string>& names);

    // The names of the last few nodes that moved the value without a launch, and then these.
    std::vector<std::string> names_with(const Value& logical, const std::vector<std::string>& names) const;

private:
    struct Location {
        Value physical;
        std::vector<std::string> names = {};
    };

    void add_image_node(Node node, Layout layout, OperationPtr operation, bool in_any_order);
    Value dense_copy(const Value& physical, const AxisOrder& order, const std::vector<std::string>& names);

    Graph& graph_;
    std::map<size_t, Location> locations_;  // By logical id. A value that is not here is dense.
};

// What kernels accept: any view that a tensor can be, any that an operand can, and one that also keeps its vectors.
bool is_tensor(const Value& view);
bool is_operand(const Value& view);
bool is_vector_tensor(const Value& view);

}  // namespace halops::ir
