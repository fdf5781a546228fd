// Halide hoists whatever is the same for all work items to the host, where it loses its name. A post-op chosen by such
// a nameless argument runs eight times slower than one chosen by a constant, so this undoes the hoisting.
#include <map>

#include "schedules/lowering/passes.h"

namespace halops::lowering {
namespace {

class KeepStructureInKernel : public KernelMutator {
    using KernelMutator::visit;

    Expr visit(const Variable* variable) override {
        const auto hoisted = hoisted_.find(variable->name);
        saw_structure_ |= hoisted != hoisted_.end() || starts_with(variable->name, "fixed_");
        return hoisted != hoisted_.end() ? hoisted->second : variable;
    }

    Stmt visit(const LetStmt* let) override {
        if (in_kernel()) return IRMutator::visit(let);
        saw_structure_ = false;
        const Expr value = mutate(let->value);
        if (saw_structure_) hoisted_[let->name] = value;
        return LetStmt::make(let->name, let->value, mutate(let->body));
    }

    std::map<std::string, Expr> hoisted_;
    bool saw_structure_ = false;
};

}  // namespace

Stmt keep_structure_in_kernel(const Stmt& pipeline) {
    return KeepStructureInKernel().mutate(pipeline);
}

}  // namespace halops::lowering
