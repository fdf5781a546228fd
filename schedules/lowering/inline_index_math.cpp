// Halide names and hoists parts of each index as it sees fit. The later passes need to see every index whole.
#include "schedules/lowering/index_math.h"

namespace halops::lowering {
namespace {

class InlineIndexMath : public KernelMutator {
    using KernelMutator::visit;

    template <class LetOrLetStmt>
    auto visit_let(const LetOrLetStmt* let) -> decltype(let->body) {
        if (!in_kernel()) return IRMutator::visit(let);
        const Expr value = mutate(let->value);
        if (is_index_math(value, data_)) {
            const ScopedBinding<Expr> binding(values_, let->name, value);
            return mutate(let->body);
        }
        const ScopedBinding<> binding(data_, let->name);
        return LetOrLetStmt::make(let->name, value, mutate(let->body));
    }
    Stmt visit(const LetStmt* let) override { return visit_let(let); }
    Expr visit(const Let* let) override { return visit_let(let); }

    Expr visit(const Variable* variable) override {
        const Expr* value = values_.find(variable->name);
        return value != nullptr ? *value : variable;
    }

    // These only mark where a Func is made and used, and would hide that their statements are neighbours.
    Stmt visit(const ProducerConsumer* marker) override {
        return in_kernel() ? mutate(marker->body) : IRMutator::visit(marker);
    }

    // Kernels cannot assert. These only restate that a tile's fixed extent covers its guarded one.
    Stmt visit(const AssertStmt* check) override {
        if (!in_kernel()) return check;
        const Expr message = substitute_in_all_lets(check->message);
        const auto* error = message.as<Call>();
        if (error == nullptr || error->name != "halide_error_explicit_bounds_too_small") {
            fail("a check inside a kernel would be lost", Stmt(check));
        }
        return Evaluate::make(0);
    }

    Scope<Expr> values_;
    Scope<> data_;
};

}  // namespace

Stmt inline_index_math(const Stmt& pipeline) {
    return InlineIndexMath().mutate(pipeline);
}

}  // namespace halops::lowering
