// The graph that everything meets in: importers build it, passes rewrite it, and a network lowers it to a program.
// It keeps its nodes in an order in which they can run, and knows the producers and consumers of each array.
#pragma once

#include <functional>
#include <list>
#include <map>

#include "runtime/ir/operation.h"

namespace halops::ir {

using Nodes = std::vector<const Node*>;

class Graph {
public:
    struct Port {
        std::string name;
        Value value;
    };

    Graph() = default;
    Graph(const Graph& other);
    Graph(Graph&& other) = default;
    Graph& operator=(Graph other);
    ~Graph() = default;

    // With the same arrays and inputs, but no nodes and no outputs: the start of a pass that rebuilds every node.
    Graph without_nodes() const;
    // Without the nodes that no output depends on.
    Graph pruned() const;

    // A new array. The value that is returned sees all of it, with the type, shape and quantization of `like`.
    Value add_array(const Value& like);
    Value add_input(std::string name, const Value& like);
    void add_output(std::string name, Value value);
    // At the end, or just before another node. Its outputs are arrays of this graph.
    const Node& add(Node node, const Node* before = nullptr);

    const std::vector<Port>& inputs() const { return inputs_; }
    const std::vector<Port>& outputs() const { return outputs_; }
    Nodes nodes() const;
    size_t array_count() const { return arrays_.size(); }  // Every id is under this.
    int64_t array_elements(const Value& value) const {
        return value.is_constant() ? value.constant->count : arrays_[value.id].elements;
    }
    // Whether the caller of a network owns the value's array.
    bool is_input(const Value& value) const { return !value.is_constant() && arrays_[value.id].is_input; }
    bool is_output(const Value& value) const { return !value.is_constant() && !arrays_[value.id].outputs.empty(); }

    // Of the value's array, in the order in which they were added. Once a graph is laid out, each part of a
    // concatenation has a producer of its own.
    Nodes producers(const Value& value) const;
    Nodes consumers(const Value& value) const;
    size_t consumer_count(const Value& value) const;
    // Null if there is none.
    const Node* last_producer(const Value& value) const;
    // Null unless there is exactly one.
    const Node* producer(const Value& value) const;
    // Also null if the array is an output of the graph.
    const Node* only_consumer(const Value& value) const;
    // The producer of an array that has only one consumer, which may therefore take over the producer's work.
    const Node* exclusive_producer(const Value& value) const;

    // Shows each node to a pass, first to last. After each, the nodes whose outputs are no longer read are removed.
    void rewrite(const std::function<void(Graph&, const Node&)>& pass);
    // `node` stays where it is, and holds `other` from now on.
    void replace(const Node& node, Node other);
    // The same for a node that does the work of `parts` and then of `node`. It gets their names, and the flags of
    // `node`.
    void fuse(const Node& node, Node other, const Nodes& parts);
    // Whatever read the node's output now reads the array of `value`, which has the same bits.
    void bypass(const Node& node, const Value& value);
    void remove(const Node& node);

    // Throws if the constants can no longer be trusted, as when a mapped file was overwritten. It may be empty.
    std::function<void()> check_constants;

private:
    struct Entry : Node {
        size_t serial;  // It orders an array's users, which their addresses would not do the same way each time.
        std::list<Entry>::iterator place;
    };
    using Users = std::map<size_t, const Node*>;  // By serial.
    struct Array {
        int64_t elements;
        bool is_input = false;
        std::vector<size_t> outputs = {};  // The positions of the graph's outputs that see it.
        Users producers = {}, consumers = {};
    };

    Nodes users(const Value& value, Users Array::*which) const;
    static Entry& entry_of(const Node& node);
    void link(const Entry& entry);
    void unlink(const Entry& entry);
    bool is_read(const Value& value) const { return is_output(value) || consumer_count(value) > 0; }
    void remove_unread();

    std::vector<Port> inputs_, outputs_;
    std::vector<Array> arrays_;
    std::list<Entry> nodes_;
    size_t serials_ = 0;
    std::vector<size_t> maybe_unread_;                  // Arrays that have lost a consumer.
    std::optional<std::list<Entry>::iterator> next_{};  // For `rewrite` to show.
};

}  // namespace halops::ir
