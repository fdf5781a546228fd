// Building a graph. Everything is checked as it is added, so that a network can take a graph as it finds it.
#include "halops/graph.h"

#include <atomic>

#include "runtime/base/errors.h"
#include "runtime/base/tensors.h"
#include "runtime/graph/problems.h"

namespace halops {

using namespace detail;

namespace {

Status check_shape(const std::string& role, const Graph::Value& value) {
    HALOPS_TRY(check_enumerator(role + " type", value.type));
    if (value.shape.size() > kMaxAxes)
        return unsupported(role, ": ", value.shape.size(), " axes is over the limit of ", kMaxAxes);
    for (const int64_t extent : value.shape) HALOPS_TRY(check_range(role + " extent", extent, 0, kByteLimit));
    return check_size(role, static_cast<int64_t>(value.bytes()));
}

Status check_match(const std::string& role, const Graph::Value& value, DataType type, int64_t elements) {
    if (value.type != type && !(value.is_constant() && value.type == DataType::f32 && type == DataType::f16))
        return invalid(role, ": it is ", word_for(value.type), ", but ", word_for(type), " is needed");
    if (value.elements() == elements) return {};
    return invalid(role, ": it has ", value.elements(), " elements, but ", elements, " are needed");
}

Status check_dense(const std::string& role, const TensorDesc& tensor) {
    if (tensor.view.strides == Dims() && tensor.view.alignment_bytes == View().alignment_bytes) return {};
    return invalid(role, ": it has a view, but a graph's values are dense, and the network places them");
}

Status check_count(const std::string& role, size_t given, size_t needed) {
    return given == needed ? Status() : invalid(role, ": ", given, " given, but the problem needs ", needed);
}

uint64_t new_stamp() {
    static std::atomic<uint64_t> last = 0;
    return ++last;
}

// So that adding an element cannot fail.
template <class List>
void make_room(List& list) {
    if (list.size() == list.capacity()) list.reserve(2 * list.size() + 1);
}

}  // namespace

Status Graph::check(const std::string& role, const Value& value) const {
    HALOPS_TRY(check_shape(role, value));
    if (value.is_constant()) {
        if (value.data->size() == value.bytes()) return {};
        return invalid(role, ": it has ", value.data->size(), " bytes, but ", join(value.shape, "x"), " of ",
                       word_for(value.type), " takes ", value.bytes());
    }
    if (value.id >= values_.size() || values_[value.id].stamp != value.stamp || values_[value.id].type != value.type)
        return invalid(role, ": it is not a value of this graph");
    if (value.elements() == values_[value.id].elements()) return {};
    return invalid(role, ": ", join(values_[value.id].shape, "x"), " cannot be reshaped to ", join(value.shape, "x"));
}

Graph::Value Graph::append(Node node, DataType type, Shape shape) {
    Value output{type, std::move(shape), values_.size(), {}, new_stamp()};
    node.output = output;
    make_room(nodes_);
    values_.push_back(output);
    nodes_.push_back(std::move(node));
    return output;
}

Result<Graph::Value> Graph::add_input(std::string name, DataType type, Shape shape) try {
    Value value{type, std::move(shape), values_.size(), {}, new_stamp()};
    HALOPS_TRY(check_shape("input " + name, value));
    if (input_names_.count(name) != 0) return invalid("input ", name, ": there is already one of that name");
    Port port{name, value};
    Value noted = value;
    make_room(inputs_);
    make_room(values_);
    input_names_.insert(std::move(name));
    values_.push_back(std::move(noted));
    inputs_.push_back(std::move(port));
    return value;
}
HALOPS_CATCH

Result<Graph::Value> Graph::add(std::string name, Problem problem, std::vector<Value> inputs,
                                std::vector<Value> weights) try {
    const std::string node = concat("node ", name, ": ");
    const auto arrays = signature(problem);
    HALOPS_TRY(with_prefix(node, arrays.status()));
    if (!is_layer(problem))
        return unsupported(node, list_operators()[problem.index()].name,
                           " cannot be in a graph; run it before the network");

    const std::vector<TensorDesc> ports = ports_of(*arrays);
    HALOPS_TRY(check_count(node + "inputs", inputs.size(), ports.size()));
    HALOPS_TRY(check_count(node + "weights", weights.size(), arrays->weights.size()));
    HALOPS_TRY(check_dense(node + "output", arrays->output));
    for (size_t i = 0; i < ports.size(); ++i) {
        const std::string role = concat(node, "input ", i);
        HALOPS_TRY(check_dense(role, ports[i]));
        HALOPS_TRY(check(role, inputs[i]));
        HALOPS_TRY(check_match(role, inputs[i], ports[i].type, ports[i].elements()));
    }
    for (size_t i = 0; i < weights.size(); ++i) {
        const WeightSignature& array = arrays->weights[i];
        if (!weights[i].is_constant()) return invalid(node, array.name, ": it is not a constant");
        HALOPS_TRY(check(node + array.name, weights[i]));
        HALOPS_TRY(check_match(node + array.name, weights[i], array.type, saturating_product(array.shape)));
    }
    return append({std::move(name), std::move(problem), std::move(inputs), std::move(weights), {}}, arrays->output.type,
                  shape_of(arrays->output));
}
HALOPS_CATCH

Result<Graph::Value> Graph::concatenate(std::string name, std::vector<Value> parts, size_t axis) try {
    const std::string node = concat("node ", name, ": ");
    if (parts.empty()) return invalid(node, "there are no parts to concatenate");
    Value whole{parts[0].type, parts[0].shape};
    if (axis >= whole.shape.size()) return invalid(node, "axis ", axis, " is not one of the ", whole.shape.size());
    whole.shape[axis] = 0;
    for (size_t i = 0; i < parts.size(); ++i) {
        const std::string role = concat(node, "part ", i);
        HALOPS_TRY(check(role, parts[i]));
        Shape others = parts[i].shape;
        const int64_t extent = axis < others.size() ? std::exchange(others[axis], whole.shape[axis]) : 0;
        if (others != whole.shape || parts[i].type != whole.type) {
            return invalid(role, ": ", join(parts[i].shape, "x"), " of ", word_for(parts[i].type), " does not go with ",
                           join(parts[0].shape, "x"), " of ", word_for(whole.type), " on axis ", axis);
        }
        if (parts[i].elements() == 0) return invalid(role, ": it has no elements");
        whole.shape[axis] += extent;
    }
    HALOPS_TRY(check_shape(node + "output", whole));
    return append({std::move(name), Concatenation{axis}, std::move(parts), {}, {}}, whole.type, whole.shape);
}
HALOPS_CATCH

Status Graph::add_output(std::string name, Value value) try {
    HALOPS_TRY(check("output " + name, value));
    outputs_.push_back({std::move(name), std::move(value)});
    return {};
}
HALOPS_CATCH

}  // namespace halops
