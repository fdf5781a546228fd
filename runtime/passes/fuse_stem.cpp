// element-wise node or copy -> convolution of few channels   becomes   a stem, which chooses between one launch and two
#include "runtime/ir/calls.h"
#include "runtime/ir/operations/convolution.h"
#include "runtime/ir/operations/copy.h"
#include "runtime/operators/convolution/stem.h"
#include "runtime/operators/fusion.h"
#include "runtime/passes/inlining.h"
#include "runtime/passes/passes.h"

namespace halops::ir {
namespace {

// Its inputs are the head's operands, and then the weights and the bias. Its description has no views.
class Stem : public Operation {
public:
    explicit Stem(StemDesc desc) : desc_(std::move(desc)) {}

    const char* name() const override { return "a stem"; }
    Role role() const override { return Role::multiplies; }
    Values infer(const Values& /*inputs*/) const override {
        throw Error(unsupported(name(), " is made only by the passes"));
    }
    Call call(const Node& node) const override {
        StemDesc desc = desc_;
        desc.output_view = tensor_of(node.outputs[0]).view;
        const auto weights = node.inputs.begin() + static_cast<ptrdiff_t>(desc.head.expression.inputs().size());
        const Values operands(node.inputs.begin(), weights);
        for (const Value& value : operands) {
            const auto view = desc.head_layout == Layout::nhwc ? value : value.transposed({0, 3, 1, 2});
            const auto tensor = view ? as_operand(*view, desc.head_layout) : std::nullopt;
            if (!tensor) throw Error(unsupported("no operand can be this view of ", value.shape));
            desc.head.operands.push_back(with_named_shape(Operand::of(*tensor), desc.input.shape));
        }
        return call_of(node, Layout::nhwc, desc, operands, {weights, node.inputs.end()});
    }

private:
    StemDesc desc_;
};

// What the producer computes, for the elements that `read` sees.
std::optional<Formula> formula_of(const Graph& graph, const Node& producer, const Value& read) {
    Formula formula;
    if (only_copies(producer) && producer.outputs[0].storage() == read.storage()) {
        const std::optional<Value> source = producer.inputs[0].seen_through(read);
        if (!source) return std::nullopt;
        formula.read(source->seen_as(read.storage()));
        return formula;
    }
    return inline_producer(graph, producer, read, formula) ? std::optional(formula) : std::nullopt;
}

}  // namespace

void fuse_stem(Graph& graph, const Node& node) {
    // Four channels are a vector, which a phone's convolution can read through an image once it is stored.
    constexpr int64_t kMostChannels = 3;
    const auto* layer = node.as<Convolution>();
    const Value& read = node.inputs[0];
    if (layer == nullptr || layer->groups != 1 || read.type != DataType::f16 || read.shape.back() > kMostChannels)
        return;
    const Node* producer = private_producer(graph, node, read);
    const std::optional<Formula> head = producer != nullptr ? formula_of(graph, *producer, read) : std::nullopt;
    if (!head) return;

    StemDesc desc;
    describe_window(layer->window, desc);
    desc.input = {read.type, Layout::nhwc, dims_of(read.shape, Layout::nhwc)};
    desc.out_channels = node.outputs[0].shape.back();
    desc.has_bias = node.inputs.size() > 2;
    desc.weight_order = layer->weight_order;
    desc.head = {head->expression};
    Node stem = node;
    stem.inputs = head->inputs;
    stem.inputs.insert(stem.inputs.end(), node.inputs.begin() + 1, node.inputs.end());
    for (const Layout layout : {Layout::nhwc, Layout::nchw}) {
        desc.head_layout = layout;
        stem.operation = std::make_shared<Stem>(desc);
        if (!can_call(stem).ok()) continue;
        graph.fuse(node, std::move(stem), {producer});
        return;
    }
}

}  // namespace halops::ir
