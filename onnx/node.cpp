#include "onnx/node.h"

#include <cmath>

namespace halops::onnx::detail {

using Attribute = schema::AttributeProto;

std::optional<Quantization> Scaling::as_one() const {
    if (scales.size() != 1 || !is_8_bit(stored_type) || !(scales[0] > 0) || std::isinf(scales[0])) return std::nullopt;
    return Quantization{static_cast<float>(scales[0]), static_cast<int32_t>(zero_points[0])};
}

const Value& Entry::real() {
    if (make) value = std::exchange(make, nullptr)();
    return value;
}

Entry& Scope::find(const std::string& name) {
    const auto found = entries.find(name);
    if (found == entries.end()) invalid("nothing writes '", name, "'");
    return found->second;
}

std::string subject_for(const schema::NodeProto& node) {
    return "node '" + name_of(node) + "' (" + node.op_type() + ")";
}

Entry& Node::entry(int index) const {
    if (!has_input(index)) invalid("its input ", index, " is missing");
    return scope_.find(proto_.input(index));
}

double Node::scalar_input(int index) const {
    const Value value = input(index);
    if (value.elements() != 1) invalid("its input ", index, " is ", value.shape, ", but must have one element");
    return numbers_in(value)[0];
}

const Attribute* Node::attribute(const char* name, Attribute::AttributeType type) const {
    const Attribute* found = nullptr;
    for (const Attribute& one : proto_.attribute()) {
        if (one.name() != name) continue;
        if (found != nullptr) invalid("it has the attribute ", name, " twice");
        if (one.type() != type)
            invalid("its attribute ", name, " is not of the type ", Attribute::AttributeType_Name(type));
        found = &one;
    }
    return found;
}

int64_t Node::integer(const char* name, std::optional<int64_t> fallback) const {
    const Attribute* found = attribute(name, Attribute::INT);
    if (found == nullptr && !fallback) invalid("its attribute ", name, " is missing");
    return found != nullptr ? found->i() : *fallback;
}

float Node::real(const char* name, float fallback) const {
    const Attribute* found = attribute(name, Attribute::FLOAT);
    return found != nullptr ? found->f() : fallback;
}

std::string Node::word(const char* name, const char* fallback) const {
    const Attribute* found = attribute(name, Attribute::STRING);
    return found != nullptr ? found->s() : fallback;
}

std::optional<Integers> Node::integers(const char* name) const {
    const Attribute* found = attribute(name, Attribute::INTS);
    if (found == nullptr) return std::nullopt;
    return Integers(found->ints().begin(), found->ints().end());
}

std::optional<Integers> Node::integers(const char* name, int input_index) const {
    std::optional<Integers> given = integers(name);
    if (!has_input(input_index)) return given;
    if (given) invalid("it has ", name, " both as an attribute and as an input");
    return integers_in(input(input_index));
}

bool Node::is_read(int output) const {
    return output < output_count() && !proto_.output(output).empty() &&
           scope_.contents.readers.count(proto_.output(output)) != 0;
}

void Node::set_output(int index, Entry entry) {
    check_shape(entry.value);
    if (is_read(index)) scope_.entries.emplace(proto_.output(index), std::move(entry));
}

std::vector<Node> Node::followers() const {
    std::vector<Node> nodes;
    if (!is_read(0)) return nodes;
    for (const schema::NodeProto* reader : scope_.contents.readers.at(proto_.output(0))) {
        if (reader == nullptr || reader->input(0) != proto_.output(0)) return {};
        nodes.emplace_back(scope_, *reader);
    }
    return nodes;
}

}  // namespace halops::onnx::detail
