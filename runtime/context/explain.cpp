// What would be chosen, without compiling: for a context, or for a device that need not exist.
#include "halops/profile.h"
#include "runtime/context/context_state.h"
#include "runtime/operators/table.h"
#include "runtime/program/join_constants.h"
#include "runtime/selection/select.h"

namespace halops {

using namespace detail;

namespace {

Result<Target> target_for(const DeviceInfo& device) {
    HALOPS_LET(profile, find_profile(device));
    return Target{device, profile, builtin_variants()};
}

Result<Choice> choose(const Target& target, const Problem& problem, const Options& options) {
    HALOPS_LET(task, make_task(problem));
    return select(task, target, options);
}

}  // namespace

Result<Selection> explain(const Context& context, const Problem& problem, const Options& options) try {
    HALOPS_LET(state, ContextState::of(context));
    HALOPS_LET(choice, choose(state->target, problem, options));
    return std::move(choice.selection);
}
HALOPS_CATCH

Result<Selection> explain_for(const DeviceInfo& device, const Problem& problem, const Options& options) try {
    HALOPS_LET(target, target_for(device));
    HALOPS_LET(choice, choose(target, problem, options));
    return std::move(choice.selection);
}
HALOPS_CATCH

Result<std::string> kernel_source_for(const DeviceInfo& device, const Problem& problem, const Options& options) try {
    HALOPS_LET(target, target_for(device));
    HALOPS_LET(choice, choose(target, problem, options));
    if (target.profile->joins_constants) join_block_constants(choice.program, device);
    return choice.program.source();
}
HALOPS_CATCH

}  // namespace halops
