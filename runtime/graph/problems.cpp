#include "runtime/graph/problems.h"

#include "runtime/builder/moves.h"
#include "runtime/ir/operations/convolution.h"
#include "runtime/ir/operations/elementwise.h"
#include "runtime/ir/operations/matmul.h"
#include "runtime/ir/operations/normalize.h"
#include "runtime/ir/operations/reduce.h"
#include "runtime/ir/operations/sampling.h"
#include "runtime/operators/chain.h"
#include "runtime/operators/convolution/expansion.h"
#include "runtime/operators/convolution/stem.h"
#include "runtime/operators/table.h"

namespace halops::ir {
namespace {

Value like(const TensorDesc& tensor) {
    return {tensor.type, shape_of(tensor.shape, tensor.layout),
            is_8_bit(tensor.type) ? tensor.quantization : Quantization()};
}

AxisSet in_layout(const Axes& axes, Layout layout) {
    const Shape flags = shape_of({axes.n, axes.h, axes.w, axes.c}, layout);
    return {flags.begin(), flags.end()};
}

template <class Desc>
WindowDesc window_in(const Desc& desc, Rounding rounding) {
    return {desc.kernel, desc.stride, desc.dilation, desc.padding, rounding};
}

// Adds the nodes of one task. It has a call operator for each description.
class Expansion {
public:
    Expansion(Builder& builder, const Task& task, Values inputs, const Values& weights)
        : builder_(builder), task_(task), inputs_(std::move(inputs)), weights_(weights) {
        for (size_t i = 0; i < inputs_.size(); ++i) {
            const Value port = like(task.inputs[i].desc);
            inputs_[i] = inputs_[i].reshaped(port.shape).seen_as(port.storage());
        }
    }

    Values operator()(const Conv2dDesc& desc) { return add_layer(convolution(desc, desc.groups), desc); }
    Values operator()(const DepthwiseConv2dDesc& desc) {
        return add_layer(convolution(desc, desc.input.shape.c), desc);
    }

    Values operator()(const ConvTranspose2dDesc& desc) {
        TransposedConvolution layer;
        std::tie(layer.layout, layer.groups, layer.weight_order, layer.output_padding) =
            std::tie(desc.input.layout, desc.groups, desc.weight_order, desc.output_padding);
        layer.window = window_in(desc, Rounding::floor);
        return add_layer(layer, desc);
    }

    Values operator()(const SeparableConv2dDesc& desc) {
        const Value between = add_stage(convolution(desc, desc.input.shape.c), inputs_[0], kFirstFilter, desc.mid_ops);
        return add_last(pointwise(desc), stage_inputs(between, kSecondFilter));
    }

    Values operator()(const SqueezeExciteDesc& desc) {
        inputs_[0] = add_gating(pointwise(desc), inputs_[0], kFirstFilter, desc.mid_ops, kSecondFilter, desc.gate_ops);
        return task_.tail ? add_expression(task_.tail->expression, inputs_) : Values{inputs_[0]};
    }

    Values operator()(const InvertedResidualDesc& desc) {
        return add_last(pointwise(desc), stage_inputs(add_expansion(desc), kSecondFilter));
    }

    Values operator()(const ExpandedDepthwiseDesc& desc) {
        const Value filtered = add_expansion(desc);
        if (desc.squeezed_channels == 0) return {filtered};
        return {add_gating(pointwise(desc), filtered, kSqueezeFilter, desc.squeeze_ops, kExciteFilter, desc.gate_ops)};
    }

    Values operator()(const PostOpsDesc& /*desc*/) { return add_expression(tail_of(task_), inputs_); }

    Values operator()(const PoolingDesc& desc) {
        const Layout layout = desc.input.layout;
        if (desc.is_global)
            return add_last(Reduce(desc.kind == PoolingKind::max ? Reduce::Kind::max : Reduce::Kind::mean,
                                   in_layout(Axes::pixels(), layout)));
        Pool pool;
        std::tie(pool.layout, pool.kind, pool.count_padding) = std::tie(layout, desc.kind, desc.count_padding);
        pool.window = window_in(desc, desc.rounding);
        return add_last(pool);
    }

    Values operator()(const ResizeDesc& desc) {
        Resize resize;
        std::tie(resize.layout, resize.size, resize.scale, resize.interpolation, resize.coordinates, resize.nearest) =
            std::tie(desc.input.layout, desc.size, desc.scale, desc.interpolation, desc.coordinates, desc.nearest);
        return add_last(resize);
    }

    Values operator()(const CopyDesc& desc) {
        return {copy_as_described(builder_, inputs_[0], desc).reshaped(like(task_.output.desc).shape)};
    }

    Values operator()(const ReduceDesc& desc) {
        Reduce reduce(static_cast<Reduce::Kind>(desc.kind), in_layout(desc.axes, desc.input.layout));
        reduce.prefers_last = desc.prefers_last;
        return add_last(reduce);
    }

    Values operator()(const NormalizeDesc& desc) {
        Normalize norm(desc.kind, in_layout(desc.axes, desc.input.layout));
        std::tie(norm.layout, norm.groups, norm.epsilon) = std::tie(desc.input.layout, desc.groups, desc.epsilon);
        if (weights_.empty()) return add_last(norm);
        const int64_t count = weights_[0].elements();
        return add_last(norm, {inputs_[0], desc.has_scale ? weights_[0] : from_reals({}, {count}, Reals(count, 1)),
                               desc.has_bias ? weights_.back() : from_reals({}, {count}, Reals(count))});
    }

    Values operator()(const MatMulDesc& desc) {
        MatMul product;
        product.transposes = {desc.transposes_left, desc.transposes_right};
        return add_last(product, {inputs_[0], inputs_[1]});
    }

    // A private operator. The element-wise one keeps its expression as its task's head.
    template <class Desc>
    Values operator()(const Desc& /*desc*/) {
        if (const auto* block = std::any_cast<InvertedResidualDesc>(&task_.spec.desc)) return (*this)(*block);
        if (const auto* block = std::any_cast<ExpandedDepthwiseDesc>(&task_.spec.desc)) return (*this)(*block);
        if (const auto* stem = std::any_cast<StemDesc>(&task_.spec.desc)) return add_stem(*stem);
        const auto& as_operation = task_.definition().as_operation;
        if (!as_operation) return add_expression(task_.head->expression, inputs_);
        Node node{as_operation(task_.spec.desc),
                  {inputs_.cbegin(), first_of_tail()},
                  {like(task_.output.desc)},
                  {},
                  {},
                  tail()};
        for (const Port& output : task_.more_outputs) node.outputs.push_back(like(output.desc));
        return builder_.add(std::move(node));
    }

private:
    static Convolution convolution(const ConvolutionDesc& desc, int64_t groups) {
        Convolution layer = pointwise(desc);
        layer.window = window_in(desc, desc.rounding);
        layer.groups = groups;
        return layer;
    }

    template <class Desc>
    static Convolution pointwise(const Desc& desc) {
        Convolution layer;
        std::tie(layer.layout, layer.weight_order) = std::tie(desc.input.layout, desc.weight_order);
        return layer;
    }

    // In the shape that its signature has. Empty if the problem has no such array.
    std::optional<Value> array(Array Weights::*place) const {
        for (size_t i = 0; i < weights_.size(); ++i) {
            if (task_.constants[i].place == place) return weights_[i].reshaped(task_.constants[i].shape);
        }
        return std::nullopt;
    }

    Values stage_inputs(const Value& image, const FilterArrays& arrays) const {
        Values inputs = {image, *array(arrays.weights)};
        if (const auto bias = array(arrays.bias)) inputs.push_back(*bias);
        return inputs;
    }

    Value add_stage(const Convolution& layer, const Value& image, const FilterArrays& arrays,
                    const std::vector<PostOp>& activations) {
        Node node{std::make_shared<Convolution>(layer), stage_inputs(image, arrays)};
        node.outputs = layer.infer(node.inputs);
        if (!activations.empty()) node.tail = {expression_of(activations), {}, node.outputs[0].storage()};
        return builder_.add(std::move(node))[0];
    }

    Value add_expansion(const ExpansionDesc& desc) {
        const Value expanded = add_stage(pointwise(desc), inputs_[0], kExpandFilter, desc.expand_ops);
        return add_stage(convolution(desc, desc.expanded_channels), expanded, kFirstFilter, desc.mid_ops);
    }

    // Squeeze-and-excite, both of whose layers are like `layer`.
    Value add_gating(const Convolution& layer, const Value& image, const FilterArrays& first,
                     const std::vector<PostOp>& squeeze_ops, const FilterArrays& second,
                     const std::vector<PostOp>& gate_ops) {
        const Reduce mean(Reduce::Kind::mean, in_layout(Axes::pixels(), layer.layout));
        const Value squeezed = add_stage(layer, builder_.add(mean, {image})[0], first, squeeze_ops);
        return add_expression(expression_of({PostOp::mul()}), {image, add_stage(layer, squeezed, second, gate_ops)})[0];
    }

    Values add_stem(const StemDesc& desc) {
        Formula formula;
        std::vector<Term> terms;
        for (size_t i = 0; i < desc.head.operands.size(); ++i) {
            const bool has_planes = desc.head_layout == Layout::nchw;
            terms.push_back(formula.read(has_planes ? transpose(builder_, inputs_[i], {0, 2, 3, 1}) : inputs_[i]));
        }
        formula.expression.append(desc.head.expression, terms);
        const Value image = like(desc.input);
        formula.inputs[0] = expand(builder_, formula.inputs[0], image.shape);
        Node head = formula.node(image);
        head.narrows = true;
        inputs_[0] = builder_.add(std::move(head))[0];
        return add_layer(convolution(desc, 1), desc);
    }

    // An 8-bit layer's arrays become reals that are stored with their quantization.
    template <class Class, class Desc>
    Values add_layer(const Class& layer, const Desc& desc) {
        Values inputs = stage_inputs(inputs_[0], kFirstFilter);
        if (is_float(desc.input.type)) return add_last(layer, inputs);
        Scaling scaling{{desc.weight_quantization.scale}, {desc.weight_quantization.zero_point}};
        if (const auto scales = array(&Weights::weight_scales)) {
            const auto zero_points = array(&Weights::weight_zero_points);
            const Reals reals = reals_of(*scales);
            const Integers zeros = zero_points ? integers_of(*zero_points) : Integers(reals.size());
            scaling = {
                {reals.begin(), reals.end()}, {zeros.begin(), zeros.end()}, layer.output_channels(inputs[1].shape)};
        }
        inputs[1] = with_scaling(inputs[1], scaling);
        if (inputs.size() == 2) return add_last(layer, inputs);
        for (float& scale : scaling.scales) scale = bias_step(desc.input.quantization.scale, scale);
        scaling.zero_points.assign(scaling.scales.size(), 0);
        scaling.entries = {{static_cast<int64_t>(scaling.scales.size()), 1}};
        inputs[2] = with_scaling(inputs[2], scaling);
        return add_last(layer, inputs);
    }

    // The node that writes the task's output, with its head and its tail. By default it has one input.
    template <class Class>
    Values add_last(const Class& operation, const Values& inputs = {}) {
        Node node{std::make_shared<Class>(operation),
                  inputs.empty() ? Values{inputs_[0]} : inputs,
                  {like(task_.output.desc)}};
        if (task_.head) {
            // Even the first of a head's inputs may be broadcast.
            node.inputs[0] = expand(builder_, inputs_[0], shape_before_head());
            node.head = {task_.head->expression, {inputs_.cbegin() + 1, first_of_tail()}};
        }
        node.tail = tail();
        node.narrows = !task_.head && inputs_[0].type == DataType::f32 && node.outputs[0].type == DataType::f16;
        return builder_.add(std::move(node));
    }

    Values::const_iterator first_of_tail() const {
        return inputs_.begin() + static_cast<ptrdiff_t>(task_.first_tail_operand());
    }

    std::optional<Tail> tail() const {
        if (!task_.tail) return std::nullopt;
        return Tail{
            task_.tail->expression, {first_of_tail(), inputs_.end()}, task_.own_result, task_.tail->rounds_first};
    }

    Shape shape_before_head() const {
        return like(task_.definition().make_task(task_.spec.desc).value().inputs[0].desc).shape;
    }

    Values add_expression(const Expression& expression, const Values& inputs) {
        const Value output = like(task_.output.desc);
        Formula formula;
        std::vector<Term> terms;
        for (const Value& input : inputs) terms.push_back(formula.read(input));
        formula.expression.append(expression, terms);
        Node node = formula.node(output);
        node.narrows = inputs[0].type == DataType::f32 && output.type == DataType::f16;
        return builder_.add(std::move(node));
    }

    Builder& builder_;
    const Task& task_;
    Values inputs_;
    const Values& weights_;
};

}  // namespace

bool has_nodes(const Problem& problem) {
    return !std::holds_alternative<ImageInputDesc>(problem) &&
           !std::holds_alternative<ConvertFullyConnectedWeightsDesc>(problem);
}

Values add_problem(Builder& builder, const Problem& problem, Values inputs, const Values& weights) {
    const Task task = make_task(problem).value();
    const auto as_problem = task.definition().as_problem;
    return std::visit(Expansion(builder, task, std::move(inputs), weights),
                      as_problem != nullptr ? as_problem(task.spec.desc) : problem);
}

}  // namespace halops::ir
