// One of a file's nodes while it is converted: its attributes, and the values that its names stand for.
#pragma once

#include <functional>

#include "onnx/builder.h"
#include "onnx/contents.h"

namespace halops::onnx::detail {

// A stored `q` means `scale * (q - zero_point)`. There is one of each, or one for each place on an axis.
struct Scaling {
    DataType stored_type = DataType::u8;
    DataType real_type = DataType::f32;
    Numbers scales, zero_points;
    size_t axis = 0;

    // Empty unless an operator can take it as one tensor's.
    std::optional<Quantization> as_one() const;
};

struct Quantized {
    Value stored;
    Scaling scaling;
};

// What a name stands for.
struct Entry {
    Entry(Value value) : value(std::move(value)) {}
    const Value& real();

    Value value;  // Only its type and shape, while there is a `make`.
    std::function<Value()> make = {};
    std::optional<Quantized> origin = {};  // If it was dequantized.
};

struct Scope {
    Entry& find(const std::string& name);

    const Contents& contents;
    Builder builder = {};
    std::unordered_map<std::string, Entry> entries = {};
};

std::string subject_for(const schema::NodeProto& node);

class Node {
public:
    Node(Scope& scope, const schema::NodeProto& proto) : scope_(scope), proto_(proto) {}

    Builder& builder() const { return scope_.builder; }
    int64_t opset() const { return scope_.contents.opset; }
    const std::string& op() const { return proto_.op_type(); }

    int input_count() const { return proto_.input_size(); }
    bool has_input(int index) const { return index < input_count() && !proto_.input(index).empty(); }
    // For a node that comes later than the one being converted.
    bool is_input_ready(int index) const { return !has_input(index) || scope_.entries.count(proto_.input(index)) != 0; }
    Entry& entry(int index) const;
    Value input(int index) const { return entry(index).real(); }
    // The one element of a constant.
    double scalar_input(int index) const;

    // Each is empty, or the fallback, if the node does not have the attribute.
    int64_t integer(const char* name, std::optional<int64_t> fallback = {}) const;
    float real(const char* name, float fallback) const;
    std::string word(const char* name, const char* fallback) const;
    std::optional<Integers> integers(const char* name) const;
    const schema::AttributeProto* attribute(const char* name, schema::AttributeProto::AttributeType type) const;
    // What older opsets have as an attribute, and newer ones as an input.
    std::optional<Integers> integers(const char* name, int input_index) const;

    int output_count() const { return proto_.output_size(); }
    bool is_read(int output) const;
    void set_output(int index, Entry entry);
    // The nodes that read the first output, if all do so as their first input and it is no output of the model.
    std::vector<Node> followers() const;

private:
    Scope& scope_;
    const schema::NodeProto& proto_;
};

}  // namespace halops::onnx::detail
