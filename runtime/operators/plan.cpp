#include "runtime/operators/plan.h"

#include "runtime/operators/post_ops.h"
#include "runtime/operators/selection.h"

namespace halops::detail {
namespace {

// Which buffers are the same is not known until `run`, so whatever may be the output loses its `restrict`.
KernelOptions kernel_options(const Job& job, const Variant& variant, const Options& options) {
    KernelOptions kernel{kernel_name(job), options.specialize, {}};
    for (const Job* stage : {&job, job.stages.empty() ? &job : &job.stages.front()}) {
        for (const PostOp& step : stage->post_ops) kernel.post_op_kinds |= 1U << static_cast<int>(step.kind());
    }
    if (job.may_run_in_place) kernel.aliased.push_back(Slot::input);
    // Whatever its shape: a small input can give any operand the output's, and must not need another compile.
    for (size_t i = 0; i < operands_of(job.post_ops, job.output).size(); ++i) kernel.aliased.push_back(operand_slot(i));
    // NVIDIA's compiler moves `restrict` reads past a barrier, which undoes the prefetch.
    if (job.family == Family::conv && variant.tile.local)
        kernel.aliased.insert(kernel.aliased.end(), {Slot::input, Slot::weights});
    if (!kernel.aliased.empty()) kernel.aliased.push_back(Slot::output);
    return kernel;
}

}  // namespace

Result<std::shared_ptr<Plan>> Plan::create(const Context& context, cl_command_queue queue, const Job& job,
                                           const Weights& weights, const Options& options) {
    auto plan = std::make_shared<Plan>();
    plan->context_ = ContextState::of(context);
    plan->job_ = job;
    plan->operands_ = operands_of(job.post_ops, job.output);
    HALOPS_TRY(plan->check_queue(queue));
    HALOPS_TRY(check_weights(*plan->context_, job, weights));
    HALOPS_TRY(plan->compile(options));
    if (job.has_weights()) HALOPS_TRY(plan->set_weights(queue, weights));
    return plan;
}

Status Plan::compile(const Options& options) {
    for (Rejections rejections;;) {
        HALOPS_LET(choice, select(*context_, job_, options, rejections));
        launches_.clear();
        for (const auto& [job, variant] : choice.launches) {
            auto launch =
                Launch::create(*context_, *variant, bind(*job, *variant), kernel_options(*job, *variant, options));
            if (launch.status().code() == StatusCode::unsupported) {
                rejections[variant] = launch.status().message();
                break;
            }
            HALOPS_TRY(launch.status());
            launches_.push_back(*launch);
        }
        if (launches_.size() < choice.launches.size()) continue;
        context_->log(LogLevel::info, concat(job_.text, ": schedule ", choice.selection.schedule));
        selection_ = choice.selection;
        storage_ = {choice.launches.front().variant->storage, choice.launches.back().variant->storage};
        return {};
    }
}

std::string Plan::source() const {
    std::string all;
    for (const auto& launch : launches_) all += launch->source();
    return all;
}

Status Plan::set_weights(cl_command_queue queue, const Weights& weights) {
    if (!job_.has_weights()) return invalid("set_weights: ", generator_of(job_.family), " has no weights");
    HALOPS_TRY(check_queue(queue));
    HALOPS_TRY(check_weights(*context_, job_, weights));
    HALOPS_LET(packed, pack(*context_, queue, job_, storage_, weights));
    const std::lock_guard lock(mutex_);
    packed_ = packed;
    return {};
}

Status Plan::run(cl_command_queue queue, const RunArgs& args) {
    HALOPS_TRY(check_queue(queue));
    HALOPS_TRY(check_tensors(args));
    HALOPS_LET(packed, current_weights());

    Tensors tensors;
    tensors[Slot::input] = args.input;
    tensors[Slot::output] = args.output;
    const PackedFilter& last = packed.filters[job_.stages.empty() ? 0 : 1];
    tensors[Slot::weights] = last.weights.get();
    tensors[Slot::bias] = last.bias.get();
    tensors[Slot::requantization] = last.requantization.get();
    tensors[Slot::depthwise_weights] = packed.filters[0].weights.get();
    tensors[Slot::depthwise_bias] = packed.filters[0].bias.get();
    for (size_t i = 0; i < args.operands.size(); ++i) tensors[operand_slot(i)] = args.operands[i];

    std::vector<cl_event> wait_for = args.wait_for;
    if (packed.ready) wait_for.push_back(packed.ready.get());
    if (launches_.size() > 1) return enqueue_stages(queue, tensors, args.workspace, wait_for, args.done);
    return launches_[0]->enqueue(queue, tensors, wait_for, args.done);
}

Status Plan::enqueue_stages(cl_command_queue queue, Tensors tensors, const Tensor& workspace,
                            const std::vector<cl_event>& wait_for, cl_event* done) {
    Tensors first;
    first[Slot::input] = std::exchange(tensors[Slot::input], workspace);
    first[Slot::output] = workspace;
    first[Slot::weights] = tensors[Slot::depthwise_weights];
    first[Slot::bias] = tensors[Slot::depthwise_bias];

    // An event slows a launch, and an in-order queue needs none.
    cl_command_queue_properties properties = 0;
    HALOPS_TRY(check(query(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, properties), "clGetCommandQueueInfo"));
    const bool in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
    cl_event filtered = nullptr;
    HALOPS_TRY(launches_[0]->enqueue(queue, first, wait_for, in_order ? nullptr : &filtered));
    if (in_order) return launches_[1]->enqueue(queue, tensors, {}, done);
    return launches_[1]->enqueue(queue, tensors, {own(filtered).get()}, done);
}

// Forgets the packing's event once it has completed, as waiting on one slows a launch.
Result<Packed> Plan::current_weights() {
    const std::lock_guard lock(mutex_);
    if (packed_.ready) {
        cl_int state = CL_QUEUED;
        HALOPS_TRY(check(query(clGetEventInfo, packed_.ready.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, state),
                         "clGetEventInfo"));
        if (state < 0) return check(state, "packing the weights");
        if (state == CL_COMPLETE) packed_.ready.reset();
    }
    return packed_;
}

Status Plan::check_queue(cl_command_queue queue) const {
    if (queue == nullptr) return invalid("queue: it is null");
    cl_context context = nullptr;
    cl_device_id device = nullptr;
    HALOPS_TRY(check(query(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, context), "clGetCommandQueueInfo"));
    HALOPS_TRY(check(query(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, device), "clGetCommandQueueInfo"));
    if (context != context_->context.get()) return invalid("queue: it belongs to another OpenCL context");
    if (device != context_->device.id) return invalid("queue: it is for another device than ", context_->device.name);
    return {};
}

Status Plan::check_tensors(const RunArgs& args) const {
    if (args.operands.size() != operands_.size()) {
        return invalid("operands: ", args.operands.size(), " given, but the post-ops need ", operands_.size());
    }
    cl_context context = context_->context.get();
    HALOPS_LET(output, place("output", job_.output, args.output, context, Access::write));
    HALOPS_LET(input, place("input", job_.input, args.input, context, Access::read));
    if (share_an_element(input, output) && !(job_.may_run_in_place && are_identical(input, output))) {
        return invalid("output: it shares elements with the input, ", job_.may_run_in_place
                                                                          ? "without being exactly the input"
                                                                          : "and this operator cannot run in place");
    }
    std::optional<Placement> workspace;
    if (workspace_bytes() > 0) {
        if (args.workspace.memory == nullptr)
            return invalid("workspace: none given, but ", workspace_bytes(), " bytes are needed");
        HALOPS_TRY(place("workspace", between(), args.workspace, context, Access::write).status());
        HALOPS_LET(placed, place("workspace", between(), args.workspace, context, Access::read));
        workspace = placed;
    }
    const auto check_workspace = [&](const char* role, const Placement& tensor) {
        return workspace && share_an_element(*workspace, tensor) ? invalid("workspace: it shares elements with ", role)
                                                                 : Status();
    };
    HALOPS_TRY(check_workspace("the input", input));
    HALOPS_TRY(check_workspace("the output", output));
    for (size_t i = 0; i < operands_.size(); ++i) {
        const char* role = i == 0 ? "the first operand" : "the second operand";
        HALOPS_LET(operand, place(role, operands_[i], args.operands[i], context, Access::read));
        HALOPS_TRY(check_workspace(role, operand));
        if (share_an_element(operand, output) && !are_identical(operand, output)) {
            return invalid("output: it shares elements with ", role, ", without being exactly that operand");
        }
    }
    return {};
}

}  // namespace halops::detail
