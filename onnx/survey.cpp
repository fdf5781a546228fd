// Holds every node against the table of operators before any is converted, so that one message can list all that is
// missing.
#include <algorithm>
#include <set>
#include <unordered_set>

#include "onnx/operators.h"

namespace halops::onnx::detail {
namespace {

constexpr int64_t kOldestOpset = 7, kNewestOpset = 23;

// What follows `name=` in a rule's attributes, which is empty if any value will do.
std::optional<std::string> allowed_values(const Rule& rule, const std::string& name) {
    std::istringstream words(rule.attributes);
    for (std::string word; words >> word;) {
        if (word == name) return "";
        if (word.rfind(name + "=", 0) == 0) return "|" + word.substr(name.size() + 1) + "|";
    }
    return std::nullopt;
}

std::string value_text(const schema::AttributeProto& attribute) {
    if (attribute.has_s()) return attribute.s().empty() && attribute.name() == "auto_pad" ? "NOTSET" : attribute.s();
    const bool is_type = attribute.name() == "to" || attribute.name() == "output_dtype";
    return is_type ? type_name(attribute.i()) : text(attribute.i());
}

bool is_quantized_form(const schema::NodeProto& node) {
    const std::string& op = node.op_type();
    return (op != "QLinearConv" && op.find("QLinear") == 0) || op == "QGemm" ||
           op.find("Integer") != std::string::npos || op.find("DynamicQuantize") == 0 ||
           (node.domain() == "com.microsoft" && op.find("uantizeLinear") != std::string::npos);
}

class Survey {
public:
    Survey(const Contents& contents, const NodeList& needed) : opset_(contents.opset) {
        const schema::GraphProto& graph = contents.model->graph();
        for (const schema::NodeProto* node : needed) read_.insert(node->input().begin(), node->input().end());
        for (const schema::ValueInfoProto& output : graph.output()) read_.insert(output.name());
        for (const schema::TensorProto& tensor : graph.initializer()) add_tensor(tensor.name(), tensor);
        for (const auto& sparse : graph.sparse_initializer()) note("sparse", "tensor", sparse.values().name());
        for (const schema::ValueInfoProto& input : graph.input()) {
            if (stored_.count(input.name()) != 0) continue;
            varying_.insert(input.name());
            add_port("input", input);
        }
        for (const schema::ValueInfoProto& output : graph.output()) add_port("output", output);
    }

    void add(const schema::NodeProto& node) {
        const std::string& op = node.op_type();
        const bool varies = std::any_of(node.input().begin(), node.input().end(),
                                        [&](const std::string& name) { return varying_.count(name) != 0; });
        for (const std::string& name : node.output()) {
            if (varies && op != "Shape" && op != "Size" && !name.empty()) varying_.insert(name);
        }
        has_quantized_form_ |= is_quantized_form(node);
        const Rule* rule = is_default_domain(node.domain()) ? find_rule(op) : nullptr;
        if (rule == nullptr) return note(is_default_domain(node.domain()) ? op : node.domain() + "." + op, node);
        if (opset_ < kOldestOpset && opset_ < rule->since) note(text(op, " of opset ", opset_), node);
        add_attributes(node, *rule);
        add_values(node, *rule);
    }

    bool is_clear() const { return kinds_.empty(); }

    [[noreturn]] void refuse() const {
        std::string list;
        for (const auto& [kind, found] : kinds_) {
            list += text(list.empty() ? "" : "; ", kind.first, " (", found.count, " ", kind.second,
                         found.count == 1 ? ", '" : "s, such as '", found.name, "')");
        }
        if (opset_ < kOldestOpset) list += text(". The opset must be ", kOldestOpset, " to ", kNewestOpset);
        unsupported("unsupported: ", list,
                    has_quantized_form_
                        ? ". For 8-bit, quantize the float model into the quantize-dequantize form, with ONNX "
                          "Runtime's quantize_static(..., quant_format=QuantFormat.QDQ)"
                        : "");
    }

private:
    struct Found {
        size_t count = 0;
        std::string name;
    };

    void note(const std::string& kind, const std::string& noun, const std::string& name) {
        Found& found = kinds_[{kind, noun}];
        if (found.count++ == 0) found.name = name;
    }
    void note(const std::string& kind, const schema::NodeProto& node) { note(kind, "node", name_of(node)); }

    void add_tensor(const std::string& name, const schema::TensorProto& tensor) {
        stored_[name] = tensor.dims_size();
        if (read_.count(name) != 0 && !type_of(tensor.data_type()))
            note("the type " + type_name(tensor.data_type()), "tensor", name);
    }

    void add_port(const std::string& noun, const schema::ValueInfoProto& port) {
        const int64_t code = port.type().tensor_type().elem_type();
        if (!port.type().has_tensor_type() && port.type().ByteSizeLong() > 0)
            return note("a sequence, a map or an optional", noun, port.name());
        const bool is_left_open = code == schema::TensorProto::UNDEFINED && noun == "output";
        if ((!type_of(code) && !is_left_open) || code == schema::TensorProto::BOOL ||
            code == schema::TensorProto::DOUBLE)
            note("the type " + type_name(code), noun, port.name());
    }

    void add_attributes(const schema::NodeProto& node, const Rule& rule) {
        for (const schema::AttributeProto& attribute : node.attribute()) {
            const std::optional<std::string> allowed = allowed_values(rule, attribute.name());
            const std::string value = value_text(attribute);
            if (!allowed) {
                note(text(rule.name, " with ", attribute.name()), node);
            } else if (!allowed->empty() && (allowed->find("|" + value + "|") == std::string::npos ||
                                             value.find('|') != std::string::npos)) {
                note(text(rule.name, " with ", attribute.name(), "=", value), node);
            } else if (attribute.has_t() && node.op_type() == "Constant" && !node.output().empty()) {
                add_tensor(node.output(0), attribute.t());
            }
        }
    }

    void add_values(const schema::NodeProto& node, const Rule& rule) {
        for (int i = 0; i < node.input_size(); ++i) {
            const std::string& name = node.input(i);
            if (rule.needs_constant(i) && varying_.count(name) != 0)
                return note(text(rule.name, " whose input ", i, " is not a constant"), node);
            const auto stored = stored_.find(name);
            if (node.op_type().find("Conv") != std::string::npos && stored != stored_.end() && stored->second > 4)
                return note(text(rule.name, " in ", stored->second - 2, "-D"), node);
        }
        for (int i = rule.outputs; i < node.output_size(); ++i) {
            if (!node.output(i).empty() && read_.count(node.output(i)) != 0)
                return note(text(rule.name, " with its output ", i), node);
        }
    }

    int64_t opset_;
    std::unordered_set<std::string_view> read_, varying_;
    std::unordered_map<std::string_view, int> stored_;  // The ranks of the file's tensors.
    std::map<std::pair<std::string, std::string>, Found> kinds_;
    bool has_quantized_form_ = false;
};

}  // namespace

void survey(const Contents& contents, const NodeList& needed) {
    if (contents.opset > kNewestOpset)
        unsupported("its opset is ", contents.opset, ", but must be ", kOldestOpset, " to ", kNewestOpset);
    Survey found(contents, needed);
    for (const schema::NodeProto* node : needed) found.add(*node);
    if (found.is_clear()) return;
    // Nodes that no output needs never refuse a model. They are still worth knowing of, once it is refused.
    const std::set<const schema::NodeProto*> seen(needed.begin(), needed.end());
    for (const schema::NodeProto& node : contents.model->graph().node()) {
        if (seen.count(&node) == 0) found.add(node);
    }
    found.refuse();
}

}  // namespace halops::onnx::detail
