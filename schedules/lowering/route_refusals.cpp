// Halide reports each kind of failed check through a function of its runtime, which is not linked.
#include "schedules/lowering/passes.h"

namespace halops::lowering {
namespace {

class RouteRefusals : public IRMutator {
    using IRMutator::visit;

    Stmt visit(const AssertStmt* check) override {
        const Expr message = substitute_in_all_lets(check->message);
        const auto* error = message.as<Call>();
        if (error == nullptr || !starts_with(error->name, "halide_error")) return check;

        constexpr size_t kLongestRule = 80;
        std::ostringstream rule;
        rule << check->condition;
        const Expr recording = Variable::make(type_of<void*>(), "__user_context");
        return AssertStmt::make(
            check->condition,
            Call::make(Int(32), "halops_aot_refuse", {recording, rule.str().substr(0, kLongestRule)}, Call::Extern));
    }
};

}  // namespace

Stmt route_refusals(const Stmt& pipeline) {
    return RouteRefusals().mutate(pipeline);
}

}  // namespace halops::lowering
