// Halide's select evaluates both sides, so a border needs a clamped address, a load and a select per lane. A branch
// round the load becomes one predicated instruction, and nothing waits for the value until it is used.
#include "schedules/lowering/passes.h"

namespace halops::lowering {
namespace {

class GuardReads : public IRMutator {
    using IRMutator::visit;

    Expr visit(const Call* call) override {
        if (call->name != "halops_read_if") return IRMutator::visit(call);
        const Expr& read = call->args[1];
        if (read.as<Load>() == nullptr) fail("a load has escaped its guard", Expr(call));
        return Call::make(call->type, Call::if_then_else, {uniform(call->args[0]), read, make_zero(call->type)},
                          Call::PureIntrinsic);
    }
};

}  // namespace

Stmt guard_reads(const Stmt& pipeline) {
    return GuardReads().mutate(pipeline);
}

}  // namespace halops::lowering
