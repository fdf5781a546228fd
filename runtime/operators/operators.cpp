// The public operators, each a thin front to a job and a plan.
#include "runtime/operators/plan.h"
#include "runtime/operators/post_ops.h"
#include "runtime/operators/quantization.h"
#include "runtime/operators/selection.h"

namespace halops {

using namespace detail;

namespace {

template <class Op>
Result<Op> create_as(const Context& context, cl_command_queue queue, const Problem& problem, const Weights& weights,
                     const Options& options) {
    HALOPS_LET(job, make_job(problem));
    HALOPS_LET(plan, Plan::create(context, queue, job, weights, options));
    return Op(plan);
}

Result<TensorDesc> output_of(const Problem& problem) {
    HALOPS_LET(job, make_job(problem));
    return job.output;
}

std::vector<int64_t> weight_shape(const Filter& filter) {
    const int64_t o = filter.out_channels();
    const int64_t i = filter.in_per_group;
    const auto [h, w] = filter.kernel;
    if (filter.order == WeightOrder::oihw) return {o, i, h, w};
    if (filter.order == WeightOrder::ohwi) return {o, h, w, i};
    return {h, w, i, o};
}

}  // namespace

Status Operator::run(cl_command_queue queue, const RunArgs& args) const {
    return plan_->run(queue, args);
}

Status Operator::set_weights(cl_command_queue queue, const Weights& weights) {
    return plan_->set_weights(queue, weights);
}

const TensorDesc& Operator::output() const {
    return plan_->job().output;
}

const Selection& Operator::selection() const {
    return plan_->selection();
}

size_t Operator::workspace_bytes() const {
    return plan_->workspace_bytes();
}

std::string Operator::kernel_source() const {
    return plan_->source();
}

Status DepthwiseConv2d::validate(const DepthwiseConv2dDesc& desc) {
    return make_job(desc).status();
}

Result<TensorDesc> DepthwiseConv2d::output_desc(const DepthwiseConv2dDesc& desc) {
    return output_of(desc);
}

Result<DepthwiseConv2d> DepthwiseConv2d::create(const Context& context, cl_command_queue queue,
                                                const DepthwiseConv2dDesc& desc, const Weights& weights,
                                                const Options& options) {
    return create_as<DepthwiseConv2d>(context, queue, desc, weights, options);
}

Status Conv2d::validate(const Conv2dDesc& desc) {
    return make_job(desc).status();
}

Result<TensorDesc> Conv2d::output_desc(const Conv2dDesc& desc) {
    return output_of(desc);
}

Result<Conv2d> Conv2d::create(const Context& context, cl_command_queue queue, const Conv2dDesc& desc,
                              const Weights& weights, const Options& options) {
    return create_as<Conv2d>(context, queue, desc, weights, options);
}

Status SeparableConv2d::validate(const SeparableConv2dDesc& desc) {
    return make_job(desc).status();
}

Result<TensorDesc> SeparableConv2d::output_desc(const SeparableConv2dDesc& desc) {
    return output_of(desc);
}

Result<SeparableConv2d> SeparableConv2d::create(const Context& context, cl_command_queue queue,
                                                const SeparableConv2dDesc& desc, const Weights& weights,
                                                const Options& options) {
    return create_as<SeparableConv2d>(context, queue, desc, weights, options);
}

Status ConvertFullyConnectedWeights::validate(const ConvertFullyConnectedWeightsDesc& desc) {
    return make_job(desc).status();
}

Result<TensorDesc> ConvertFullyConnectedWeights::output_desc(const ConvertFullyConnectedWeightsDesc& desc) {
    return output_of(desc);
}

Result<ConvertFullyConnectedWeights> ConvertFullyConnectedWeights::create(const Context& context,
                                                                          const ConvertFullyConnectedWeightsDesc& desc,
                                                                          const Options& options) {
    return create_as<ConvertFullyConnectedWeights>(context, context.queue(), desc, {}, options);
}

Status PostOps::validate(const PostOpsDesc& desc) {
    return make_job(desc).status();
}

Result<TensorDesc> PostOps::output_desc(const PostOpsDesc& desc) {
    return output_of(desc);
}

Result<PostOps> PostOps::create(const Context& context, const PostOpsDesc& desc, const Options& options) {
    return create_as<PostOps>(context, context.queue(), desc, {}, options);
}

Result<Operator> create_operator(const Context& context, cl_command_queue queue, const Problem& problem,
                                 const Weights& weights, const Options& options) {
    return create_as<Operator>(context, queue, problem, weights, options);
}

Result<Selection> explain(const Context& context, const Problem& problem, const Options& options) {
    HALOPS_LET(job, make_job(problem));
    HALOPS_LET(choice, select(*ContextState::of(context), job, options));
    return choice.selection;
}

Result<Signature> signature(const Problem& problem) {
    HALOPS_LET(job, make_job(problem));
    Signature arrays{job.input, job.output, operands_of(job.post_ops, job.output)};
    for (const auto& [stage, place] : weight_sets(job)) {
        const Filter& filter = stage->filter;
        const int64_t outputs = filter.out_channels();
        arrays.weights.push_back(
            {place.weights_name, place.weights, weight_type(*stage), weight_shape(filter), outputs});
        if (filter.has_bias)
            arrays.weights.push_back({place.bias_name, place.bias, bias_type(*stage), {outputs}, outputs});
        if (filter.per_channel)
            arrays.weights.push_back({"weight_scales", &Weights::weight_scales, DataType::f32, {outputs}, outputs});
    }
    return arrays;
}

}  // namespace halops
