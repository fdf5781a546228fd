// An operator: a task, and the program that was chosen and compiled for it.
#include "halops/timing.h"
#include "runtime/context/arguments.h"
#include "runtime/context/context_state.h"
#include "runtime/operators/table.h"
#include "runtime/program/join_constants.h"
#include "runtime/program/memory_planner.h"
#include "runtime/selection/select.h"
#include "runtime/tuning/timing.h"

namespace halops {

using namespace detail;

class detail::OperatorState {
public:
    // Fails if the operator was moved from.
    static Result<OperatorState*> of(const Operator& layer) {
        if (!layer.state_) return invalid("operator: it was moved from");
        return layer.state_.get();
    }

    // A kernel that does not fit the device once it is compiled gives way to the next choice.
    Status compile(const Options& options) {
        for (Rejections rejections; !executable;) {
            HALOPS_LET(choice, select(task, context->target, options, rejections));
            plan_memory(choice.program, context->target.device.sub_buffer_alignment);
            if (context->target.profile->joins_constants) join_block_constants(choice.program, context->target.device);
            HALOPS_LET(compiled, Executable::compile(context->device, std::move(choice.program), rejections));
            executable = compiled;
            selection = std::move(choice.selection);
        }
        context->log(LogLevel::info, concat(task.text, ": schedule ", selection.schedule));
        // The workspace's offset counts elements of the input's type.
        workspace = {task.inputs[0].desc.type, {}, 16};
        if (const int64_t bytes = executable->program().workspace_bytes; bytes > 0)
            workspace.axes = {{divide_up(bytes, bytes_of(workspace.type)), 1}};
        return {};
    }

    std::shared_ptr<ContextState> context;
    Task task;
    Selection selection;
    Footprint workspace;
    std::shared_ptr<Executable> executable;
};

namespace {

PackingJob packing_job(std::vector<Array> given, const Weights& weights) {
    return {[given = std::move(given)](size_t position) { return GivenArray{given[position]}; }, weights.wait_for};
}

}  // namespace

Result<Operator> create_operator(const Context& context, cl_command_queue queue, const Problem& problem,
                                 const Weights& weights, const Options& options) try {
    HALOPS_LET(context_state, ContextState::of(context));
    HALOPS_LET(task, make_task(problem));
    HALOPS_TRY(context_state->device->check_queue(queue));
    HALOPS_LET(given, check_weights(task, weights, context.handle()));

    auto state = std::make_shared<OperatorState>();
    state->context = context_state;
    state->task = std::move(task);
    HALOPS_TRY(state->compile(options));
    HALOPS_TRY(state->executable->set_constants(queue, packing_job(std::move(given), weights), weights.done));
    return Operator(state);
}
HALOPS_CATCH

Status Operator::run(cl_command_queue queue, const RunArgs& args) const try {
    HALOPS_LET(state, OperatorState::of(*this));
    const OpenDevice& device = *state->context->device;
    HALOPS_TRY(device.check_queue(queue));
    const bool reads_images = state->executable->program().reads_images();
    HALOPS_LET(addresses, check_tensors(state->task, state->workspace, reads_images, args, device.context()));
    return state->executable->enqueue(queue, {addresses.bound.data(), &addresses.workspace},
                                      {args.wait_for, args.done, args.launch_events});
}
HALOPS_CATCH

Status Operator::set_weights(cl_command_queue queue, const Weights& weights) try {
    HALOPS_LET(state, OperatorState::of(*this));
    if (state->task.constants.empty())
        return invalid("set_weights: ", state->task.definition().name, " has no weights");
    const OpenDevice& device = *state->context->device;
    HALOPS_TRY(device.check_queue(queue));
    HALOPS_LET(given, check_weights(state->task, weights, device.context()));
    return state->executable->set_constants(queue, packing_job(std::move(given), weights), weights.done);
}
HALOPS_CATCH

const TensorDesc& Operator::output() const {
    static const TensorDesc kNone;
    return state_ ? state_->task.output.desc : kNone;
}

const Selection& Operator::selection() const {
    static const Selection kNone;
    return state_ ? state_->selection : kNone;
}

size_t Operator::workspace_bytes() const {
    return state_ && !state_->workspace.axes.empty() ? state_->workspace.bytes() : 0;
}

std::string Operator::kernel_source() const {
    if (!state_) return {};
    const auto source = state_->executable->program().source();
    return source.ok() ? *source : "";
}

Result<std::vector<double>> time_launches(const Operator& layer, const RunArgs& args) try {
    HALOPS_LET(state, OperatorState::of(layer));
    RunArgs profiled{args.input, args.output, args.operands, {}, nullptr, args.workspace};
    return profile_launches(*state->context->device, [&](cl_command_queue queue, std::vector<cl_event>& events) {
        profiled.launch_events = &events;
        return layer.run(queue, profiled);
    });
}
HALOPS_CATCH

}  // namespace halops
