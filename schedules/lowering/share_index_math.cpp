// Halide shares equal expressions only within one statement, so an unrolled tile would print each index many times.
// This names each repeated one where it is first needed, for all the statements that follow.
#include "schedules/lowering/index_math.h"

namespace halops::lowering {
namespace {

// Visits each piece of scalar index math in a kernel.
class IndexMathMutator : public KernelMutator {
public:
    using KernelMutator::mutate;

    Expr mutate(const Expr& value) final {
        const bool is_leaf = !value.defined() || is_const(value) || value.as<Variable>() != nullptr;
        if (!in_kernel() || is_leaf || (value.type().is_vector() && value.as<Call>() == nullptr) ||
            !is_index_math(value, data_))
            return IRMutator::mutate(value);
        return mutate_index_math(value);
    }

protected:
    using KernelMutator::visit;

    virtual Expr mutate_index_math(const Expr& value) = 0;

    template <class LetOrLetStmt>
    auto visit_let(const LetOrLetStmt* let) -> decltype(let->body) {
        const ScopedBinding<> binding(in_kernel(), data_, let->name);
        return IRMutator::visit(let);
    }
    Stmt visit(const LetStmt* let) override { return visit_let(let); }
    Expr visit(const Let* let) override { return visit_let(let); }

private:
    Scope<> data_;
};

class CountUses : public IndexMathMutator {
public:
    std::map<Expr, int, IRDeepCompare> uses;

private:
    Expr mutate_index_math(const Expr& value) override {
        if (++uses[value] == 1) IRMutator::mutate(value);  // NOLINT(bugprone-parent-virtual-call): on to its parts
        return value;
    }
};

class NameRepeats : public IndexMathMutator {
public:
    explicit NameRepeats(std::map<Expr, int, IRDeepCompare> uses) : uses_(std::move(uses)) {}

private:
    using IndexMathMutator::visit;

    struct Definition {
        std::string name;
        Expr original, value;
    };

    Expr mutate_index_math(const Expr& value) override {
        if (const auto known = names_.find(value); known != names_.end()) return known->second;
        Expr mutated = IRMutator::mutate(value);  // NOLINT(bugprone-parent-virtual-call): on to its parts
        if (uses_[value] < 2) return mutated;
        definitions_.push_back({unique_name('i'), value, mutated});
        return names_[value] = Variable::make(value.type(), definitions_.back().name);
    }

    // Wraps `body` in the definitions from `first` on, which then go out of scope.
    Stmt define(size_t first, Stmt body) {
        for (; definitions_.size() > first; definitions_.pop_back()) {
            body = LetStmt::make(definitions_.back().name, definitions_.back().value, body);
            names_.erase(definitions_.back().original);
        }
        return body;
    }

    // Names made in a nested scope end with it. Those of any other statement last to the end of its sequence.
    Stmt sequence(const Stmt& statements) {
        if (!statements.defined()) return statements;
        const size_t first = definitions_.size();
        const auto* block = statements.as<Block>();
        const Stmt head = mutate(block != nullptr ? block->first : statements);
        return define(first, block != nullptr ? Block::make(head, sequence(block->rest)) : head);
    }

    Stmt visit(const For* loop) override {
        const auto inside = enter(loop);
        return with_body(loop, sequence(loop->body));
    }

    Stmt visit(const IfThenElse* branch) override {
        const Expr condition = mutate(branch->condition);
        const Stmt then_case = sequence(branch->then_case);
        return IfThenElse::make(condition, then_case, sequence(branch->else_case));
    }

    Stmt visit(const Allocate* array) override {
        return Allocate::make(array->name, array->type, array->memory_type, array->extents, array->condition,
                              sequence(array->body));
    }

    std::map<Expr, int, IRDeepCompare> uses_;
    std::map<Expr, Expr, IRDeepCompare> names_;
    std::vector<Definition> definitions_;
};

}  // namespace

Stmt share_index_math(const Stmt& pipeline) {
    CountUses counter;
    counter.mutate(pipeline);
    return NameRepeats(counter.uses).mutate(pipeline);
}

}  // namespace halops::lowering
