#include "runtime/operators/plan.h"

#include "runtime/operators/post_ops.h"
#include "runtime/operators/selection.h"

namespace halops::detail {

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
    // Which buffers are the same is not known until `run`, so whatever may be the output loses its `restrict`.
    KernelOptions kernel{kernel_name(job_), options.specialize, {}};
    if (job_.may_run_in_place) kernel.aliased.push_back(Slot::input);
    for (size_t i = 0; i < operands_.size(); ++i) {
        if (operands_[i].shape == job_.output.shape) kernel.aliased.push_back(operand_slot(i));
    }
    if (!kernel.aliased.empty()) kernel.aliased.push_back(Slot::output);

    for (Rejections rejections;;) {
        HALOPS_LET(choice, select(*context_, job_, options, rejections));
        KernelOptions for_variant = kernel;
        // NVIDIA's compiler moves `restrict` reads past a barrier, which undoes the prefetch.
        if (job_.has_weights() && choice.variant->tile.local)
            for_variant.aliased.insert(for_variant.aliased.end(), {Slot::input, Slot::weights, Slot::output});
        auto launch = Launch::create(*context_, *choice.variant, bind(job_, *choice.variant), for_variant);
        if (launch.ok()) {
            context_->log(LogLevel::info, concat(job_.text, ": schedule ", choice.selection.schedule));
            selection_ = choice.selection;
            launch_ = *launch;
            return {};
        }
        if (launch.status().code() != StatusCode::unsupported) return launch.status();
        rejections[choice.variant->schedule] = launch.status().message();
    }
}

Status Plan::set_weights(cl_command_queue queue, const Weights& weights) {
    if (!job_.has_weights()) return invalid("set_weights: ", generator_of(job_.family), " has no weights");
    HALOPS_TRY(check_queue(queue));
    HALOPS_TRY(check_weights(*context_, job_, weights));
    HALOPS_LET(packed, pack(*context_, queue, job_, selection_.storage, weights));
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
    tensors[Slot::weights] = packed.weights.get();
    tensors[Slot::bias] = packed.bias.get();
    tensors[Slot::requantization] = packed.requantization.get();
    for (size_t i = 0; i < args.operands.size(); ++i) tensors[operand_slot(i)] = args.operands[i];

    std::vector<cl_event> wait_for = args.wait_for;
    if (packed.ready) wait_for.push_back(packed.ready.get());
    return launch_->enqueue(queue, tensors, wait_for, args.done);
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
    for (size_t i = 0; i < operands_.size(); ++i) {
        const char* role = i == 0 ? "the first operand" : "the second operand";
        HALOPS_LET(operand, place(role, operands_[i], args.operands[i], context, Access::read));
        if (share_an_element(operand, output) && !are_identical(operand, output)) {
            return invalid("output: it shares elements with ", role, ", without being exactly that operand");
        }
    }
    return {};
}

}  // namespace halops::detail
