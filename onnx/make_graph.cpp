// Fixes the inputs' shapes, and converts the nodes one by one.
#include <algorithm>

#include "onnx/operators.h"

namespace halops::onnx::detail {
namespace {

std::string declared_text(const Declaration& input) {
    if (!input.shape || input.shape->empty()) return input.shape ? "a scalar" : "of any shape";
    std::string extents;
    for (size_t i = 0; i < input.shape->size(); ++i) {
        const int64_t extent = (*input.shape)[i];
        const std::string& name = input.axis_names[i];
        extents += text(i == 0 ? "" : ", ", extent >= 0 ? text(extent) : name.empty() ? "?" : name);
    }
    return "[" + extents + "]";
}

// The extents that the given shapes fix for axes with names.
std::map<std::string, int64_t> named_extents(const std::vector<Declaration>& inputs, const Shapes& shapes) {
    std::map<std::string, int64_t> extents;
    for (const auto& entry : shapes) {
        const auto input =
            std::find_if(inputs.begin(), inputs.end(), [&](const Declaration& one) { return one.name == entry.first; });
        const auto& [name, shape] = entry;
        if (input == inputs.end()) {
            std::string names;
            for (const Declaration& one : inputs) names += text(names.empty() ? "'" : ", '", one.name, "'");
            invalid("a shape is given for '", name, "', but the inputs are ", names.empty() ? "none" : names);
        }
        // Some exporters write 0 for a dynamic axis.
        const auto fits = [](int64_t declared, int64_t given) { return declared <= 0 || declared == given; };
        if (input->shape && !std::equal(input->shape->begin(), input->shape->end(), shape.begin(), shape.end(), fits))
            invalid("input '", name, "' is ", declared_text(*input), ", which ", shape, " does not fit");
        for (size_t i = 0; i < input->axis_names.size(); ++i) extents.emplace(input->axis_names[i], shape[i]);
    }
    for (const char* unnamed : {"", "?"}) extents.erase(unnamed);
    return extents;
}

Shape shape_for(const Declaration& input, const Shapes& shapes, const std::map<std::string, int64_t>& extents) {
    if (const auto given = shapes.find(input.name); given != shapes.end()) return given->second;
    Shape shape = input.shape.value_or(Shape{-1});
    for (size_t i = 0; i < input.axis_names.size(); ++i) {
        if (const auto found = extents.find(input.axis_names[i]); found != extents.end() && shape[i] < 0)
            shape[i] = found->second;
    }
    if (std::count(shape.begin(), shape.end(), -1) > 0)
        invalid("it is dynamic, ", declared_text(input), ", so give its shape (to the command, with --shape)");
    return shape;
}

// A few bytes can ask for gigabytes. Where the file states the sizes outright, none is made before the refusal.
void check_stated_sizes(const Contents& contents) {
    Builder counter;
    for (const schema::NodeProto* node : contents.nodes) {
        if (node->op_type() != "ConstantOfShape" || node->input().empty()) continue;
        const auto shape = contents.constants.find(node->input(0));
        if (shape == contents.constants.end()) continue;
        const auto type = node->attribute().empty() ? DataType::f32 : type_of(node->attribute(0).t().data_type());
        about(subject_for(*node), [&] {
            counter.count_folded({type.value_or(DataType::u8), integers_in(shape->second)});
        });
    }
}

void convert(Scope& scope, const schema::NodeProto& proto) {
    const Rule& rule = *find_rule(proto.op_type());
    if (!rule.takes(proto.input_size())) invalid("it has ", proto.input_size(), " inputs, which is too many");
    scope.builder.set_name(name_of(proto));
    Node node(scope, proto);
    node.set_output(0, rule.convert(node));
}

}  // namespace

Graph make_graph(const Contents& contents, const Shapes& shapes) {
    const std::map<std::string, int64_t> extents = named_extents(contents.inputs, shapes);
    check_stated_sizes(contents);
    Scope scope{contents};
    for (const auto& [name, value] : contents.constants) scope.entries.emplace(name, value);
    std::string hint;
    for (const Declaration& input : contents.inputs) {
        if (input.shape && shapes.count(input.name) == 0 && std::count(input.shape->begin(), input.shape->end(), 0) > 0)
            hint = text(", where input '", input.name, "' is ", declared_text(input), " unless it is given a shape");
        scope.entries.emplace(
            input.name, about(text("input '", input.name, "'"), [&] {
                return scope.builder.add_input(input.name, {input.type, shape_for(input, shapes, extents)});
            }));
    }
    for (const schema::NodeProto* node : contents.nodes)
        about(subject_for(*node) + hint, [&] { convert(scope, *node); });

    for (const schema::ValueInfoProto& output : contents.model->graph().output()) {
        const Value value = scope.find(output.name()).real();
        const int64_t declared = output.type().tensor_type().elem_type();
        if (type_of(declared).value_or(value.type) != value.type)
            invalid("output '", output.name(), "' is declared ", type_name(declared), ", but is ",
                    to_string(value.type));
        require(scope.builder.graph().add_output(output.name(), value));
    }
    return std::move(scope.builder.graph());
}

}  // namespace halops::onnx::detail
