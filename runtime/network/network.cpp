// A network: a graph's inputs and outputs, and the program that was made of it.
#include "halops/profile.h"
#include "runtime/network/compile.h"
#include "runtime/network/ports.h"
#include "runtime/tuning/timing.h"

namespace halops {

using namespace detail;

struct detail::NetworkState {
    std::shared_ptr<ContextState> context;
    std::vector<Graph::Port> inputs, outputs;
    NetworkPlan plan;
    std::shared_ptr<Executable> executable;
    std::mutex mutex;  // Guards the ports, from their check until the run is enqueued.
    std::optional<Ports> ports;
};

namespace {

NetworkPlan plan_for(const Target& target, const Graph& graph, const NetworkOptions& options) {
    Precedents precedents;
    return lower(after_passes(graph, target, options), target, options, precedents).plan;
}

const NetworkState& or_empty(const std::shared_ptr<NetworkState>& state) {
    static const NetworkState kEmpty{};
    return state ? *state : kEmpty;
}

}  // namespace

Result<Network> Network::create(const Context& context, cl_command_queue queue, const Graph& graph,
                                const NetworkOptions& options) try {
    HALOPS_LET(owner, ContextState::of(context));
    HALOPS_TRY(owner->device->check_queue(queue));
    CompiledGraph compiled = compile_graph(*owner, queue, graph, options, nullptr);
    auto state = std::make_shared<NetworkState>();
    state->context = owner;
    state->plan = std::move(compiled.plan);
    state->executable = std::move(compiled.executable);
    state->inputs = graph.inputs();
    state->outputs = graph.outputs();
    for (Graph::Port& output : state->outputs) output.value.data.reset();
    state->ports.emplace(graph, state->plan.workspace_bytes);
    return Network(state);
}
HALOPS_CATCH

Result<NetworkPlan> Network::explain(const Context& context, const Graph& graph, const NetworkOptions& options) try {
    HALOPS_LET(owner, ContextState::of(context));
    return plan_for(owner->target, graph, options);
}
HALOPS_CATCH

Result<NetworkPlan> Network::explain_for(const DeviceInfo& device, const Graph& graph,
                                         const NetworkOptions& options) try {
    HALOPS_LET(profile, find_profile(device));
    return plan_for({device, profile, builtin_variants()}, graph, options);
}
HALOPS_CATCH

Result<std::string> kernel_source_for(const DeviceInfo& device, const Graph& graph, const NetworkOptions& options) try {
    HALOPS_LET(profile, find_profile(device));
    const Target target{device, profile, builtin_variants()};
    Precedents precedents;
    return lower(after_passes(graph, target, options), target, options, precedents).program.source();
}
HALOPS_CATCH

Status Network::run(cl_command_queue queue, const NetworkRunArgs& args) const try {
    if (!state_) return invalid("network: it was moved from");
    const OpenDevice& device = *state_->context->device;
    HALOPS_TRY(device.check_queue(queue));
    const std::lock_guard lock(state_->mutex);
    HALOPS_LET(addresses, state_->ports->bind(args, device.context()));
    return state_->executable->enqueue(queue, {addresses->data(), &addresses->back()},
                                       {args.wait_for, args.done, args.launch_events});
}
HALOPS_CATCH

Result<std::vector<double>> Network::time_launches(const NetworkRunArgs& args) const try {
    if (!state_) return invalid("network: it was moved from");
    NetworkRunArgs profiled{args.inputs, args.outputs, args.workspace};
    return profile_launches(*state_->context->device, [&](cl_command_queue queue, std::vector<cl_event>& events) {
        profiled.launch_events = &events;
        return run(queue, profiled);
    });
}
HALOPS_CATCH

const std::vector<Graph::Port>& Network::inputs() const {
    return or_empty(state_).inputs;
}

const std::vector<Graph::Port>& Network::outputs() const {
    return or_empty(state_).outputs;
}

const NetworkPlan& Network::plan() const {
    return or_empty(state_).plan;
}

std::string Network::kernel_source() const {
    if (!state_) return {};
    const auto source = state_->executable->program().source();
    return source.ok() ? *source : "";
}

}  // namespace halops
