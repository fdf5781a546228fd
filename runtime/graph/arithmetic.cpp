// Gives a graph's float nodes another type, with casts where the types then meet.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "runtime/base/errors.h"
#include "runtime/base/tensors.h"
#include "runtime/graph/problems.h"
#include "runtime/graph/values.h"

namespace halops {

using namespace detail;

namespace {

constexpr float kLargestHalf = 65504, kLeastNormalHalf = 0x1p-14F;

bool overflows_f16(float number) {
    return std::isfinite(number) && std::abs(number) > kLargestHalf;
}

bool any_element(const Graph::Value& value, bool (*test)(float)) {
    const int64_t count = value.is_constant() && value.type == DataType::f32 ? value.elements() : 0;
    for (int64_t i = 0; i < count; ++i) {
        if (test(float_at(value, i))) return true;
    }
    return false;
}

bool has_large_constant(const Graph::Node& node) {
    const auto is_large = [](const Graph::Value& value) { return any_element(value, overflows_f16); };
    const auto* copy = std::get_if<CopyDesc>(std::get_if<Problem>(&node.operation));
    return is_float(node.output.type) && ((copy != nullptr && overflows_f16(copy->border_value)) ||
                                          std::any_of(node.inputs.begin(), node.inputs.end(), is_large) ||
                                          std::any_of(node.weights.begin(), node.weights.end(), is_large));
}

// A tiny term may be lost without harm, but a tiny factor may not.
bool has_tiny_factor(const Graph::Node& node) {
    using Kind = PostOp::Kind;
    const auto* desc = std::get_if<PostOpsDesc>(std::get_if<Problem>(&node.operation));
    const auto scales = [](const PostOp& step) {
        return step.kind() == Kind::mul || step.kind() == Kind::div || step.kind() == Kind::rdiv;
    };
    return desc != nullptr && std::any_of(desc->post_ops.begin(), desc->post_ops.end(), scales) &&
           std::any_of(node.inputs.begin(), node.inputs.end(), [](const Graph::Value& value) {
               return any_element(value,
                                  [](float number) { return number != 0 && std::abs(number) < kLeastNormalHalf; });
           });
}

// Tiny factors fit f16 once they are raised by a power of two, which a second step takes off again in f32. Returns
// whether the node is one product, with factors that are near enough to each other for that.
bool raise_factors(Graph::Node& node) {
    std::vector<PostOp>& chain = std::get<PostOpsDesc>(std::get<Problem>(node.operation)).post_ops;
    if (chain.size() != 1 || chain[0].kind() != PostOp::Kind::mul || !node.inputs[1].is_constant()) return false;
    std::vector<float> factors(node.inputs[1].elements());
    float largest = 0;
    for (size_t i = 0; i < factors.size(); ++i) {
        factors[i] = float_at(node.inputs[1], static_cast<int64_t>(i));
        largest = std::max(largest, std::abs(factors[i]));
    }
    if (!std::isnormal(largest)) return false;
    const int shift = std::min(14 - std::ilogb(largest), 64);
    for (float& factor : factors) factor = std::ldexp(factor, shift);
    Graph::Node raised = node;
    raised.inputs[1] = Graph::constant(node.inputs[1].shape, factors);
    if (has_tiny_factor(raised)) return false;
    node.inputs = raised.inputs;
    chain.push_back(PostOp::linear(std::ldexp(1.0F, -shift), 0));
    return true;
}

}  // namespace

class Graph::Retyping {
public:
    Retyping(const Graph& graph, std::optional<DataType> type) : type_(type), is_kept_(graph.values_.size()) {
        result_.values_ = graph.values_;
        result_.inputs_ = graph.inputs_;
        result_.input_names_ = graph.input_names_;
        names_.resize(graph.values_.size());
        for (const Port& input : graph.inputs_) names_[input.value.id] = input.name;
    }

    Status add(Node node, bool is_named) {
        const auto is_kept = [&](const Value& value) { return !value.is_constant() && is_kept_[value.id]; };
        const bool reads_kept = std::any_of(node.inputs.begin(), node.inputs.end(), is_kept);
        const bool moves = holds<CopyDesc>(node) || std::holds_alternative<Concatenation>(node.operation);
        DataType type = is_named || reads_kept ? DataType::f32 : moves ? moved_type(node) : own_type(node);
        is_named |= (type == DataType::f16 || type_ == DataType::f16) && has_large_constant(node);
        if (is_named || (type == DataType::f16 && has_tiny_factor(node) && !raise_factors(node))) type = DataType::f32;

        if (auto* problem = std::get_if<Problem>(&node.operation)) {
            HALOPS_TRY(retype(*problem, node.inputs, type));
        } else {
            for (Value& part : node.inputs)
                part = part.is_constant() && is_float(part.type) ? converted(part, type) : as(part, type);
        }
        for (Value& array : node.weights) array = as(array, type);
        if (is_float(node.output.type)) result_.values_[node.output.id].type = node.output.type = type;

        // What only moves, maps or pools kept values would overflow just as they do.
        const bool reads_others = std::any_of(node.inputs.begin(), node.inputs.end(), [&](const Value& value) {
            return !value.is_constant() && !is_kept(value);
        });
        const bool keeps_scale =
            holds<PostOpsDesc>(node) || holds<PoolingDesc>(node) || holds<ResizeDesc>(node) || holds<ReduceDesc>(node);
        is_kept_[node.output.id] =
            is_float(node.output.type) && (is_named || (reads_kept && (moves || (keeps_scale && !reads_others))));
        names_[node.output.id] = node.name;
        result_.nodes_.push_back(std::move(node));
        return {};
    }

    Graph finish(const std::vector<Port>& outputs) && {
        for (const Port& output : outputs)
            result_.outputs_.push_back({output.name, as(output.value, output.value.type)});
        return std::move(result_);
    }

private:
    template <class Desc>
    static bool holds(const Node& node) {
        return std::get_if<Desc>(std::get_if<Problem>(&node.operation)) != nullptr;
    }

    DataType stored_type(const Value& value) const {
        return value.is_constant() ? value.type : result_.values_[value.id].type;
    }

    // Argmax has no arithmetic, and takes its input as it is.
    DataType own_type(const Node& node) const {
        return is_float(node.output.type) ? type_.value_or(node.output.type) : stored_type(node.inputs[0]);
    }

    // Moving needs no cast, unless the parts differ.
    DataType moved_type(const Node& node) const {
        std::set<DataType> types;
        for (const Value& part : node.inputs) {
            if (!part.is_constant()) types.insert(stored_type(part));
        }
        return types.size() == 1 ? *types.begin() : own_type(node);
    }

    Status retype(Problem& problem, std::vector<Value>& inputs, DataType type) {
        HALOPS_LET(arrays, signature(problem));
        std::vector<TensorDesc> ports = ports_of(arrays);
        auto* elementwise = std::get_if<PostOpsDesc>(&problem);
        if (elementwise != nullptr && is_float(arrays.output.type)) elementwise->output_type = type;
        for (size_t i = 0; i < ports.size(); ++i) {
            if (!is_float(ports[i].type)) continue;
            // The element-wise operator casts its input itself.
            ports[i].type = elementwise != nullptr && i == 0 ? stored_type(inputs[0]) : type;
            inputs[i] = as(inputs[i], ports[i].type);
            set_port(problem, i, ports[i]);
        }
        std::visit([](auto& desc) { forget_weight_type(desc, 0); }, problem);
        return {};
    }

    // Float weights have the input's type, which a description may have repeated.
    template <class Desc>
    static auto forget_weight_type(Desc& desc, int /*preferred*/) -> decltype(desc.weight_format, void()) {
        if (is_float(desc.input.type)) desc.weight_format.type.reset();
    }
    template <class Desc>
    static void forget_weight_type(Desc& /*desc*/, long /*otherwise*/) {}

    // A constant stays in f32, so that it is rounded only once it has been folded.
    Value as(Value value, DataType type) {
        if (!is_float(value.type) || !is_float(type)) return value;
        if (value.is_constant()) return type == DataType::f32 ? converted(value, type) : value;
        value.type = type;
        if (stored_type(value) == type) return value;
        const auto [cast, is_new] = casts_.emplace(value.id, result_.values_.size());
        if (is_new) {
            const Value source = result_.values_[value.id];
            const PostOpsDesc desc{source.tensor(Layout::nchw), {}, {}, type};
            result_.append({names_[value.id], desc, {source}, {}, {}}, type, source.shape);
        }
        return result_.values_[cast->second].reshaped(value.shape);
    }

    std::optional<DataType> type_;
    Graph result_;
    std::vector<bool> is_kept_;       // By id.
    std::vector<std::string> names_;  // Of each value's writer.
    std::map<size_t, size_t> casts_;  // From a value's id to that of its twin in the other type.
};

Result<Graph> Graph::with_arithmetic(std::optional<DataType> type, const std::vector<std::string>& keep_f32) const try {
    HALOPS_TRY(check_type(type.value_or(DataType::f32), {DataType::f32, DataType::f16}));
    const std::set<std::string> named(keep_f32.begin(), keep_f32.end());
    std::set<std::string> unknown = named;
    for (const Node& node : nodes_) unknown.erase(node.name);
    if (!unknown.empty()) return invalid("keep_f32: no node that computes is named ", join(unknown, ", "));

    Retyping retyping(*this, type);
    for (const Node& node : nodes_) HALOPS_TRY(retyping.add(node, named.count(node.name) != 0));
    return std::move(retyping).finish(outputs_);
}
HALOPS_CATCH

}  // namespace halops
