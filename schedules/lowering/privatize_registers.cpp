// A sum that lives across barriers must be scheduled per work group, and Halide then gives every work item the whole
// group's array, which spills. Each item touches only `own part + constant`, so the constants alone can index it.
#include <map>
#include <set>

#include "schedules/lowering/passes.h"

namespace halops::lowering {
namespace {

// An index as a sum of multiples. Unlike Halide's simplifier, this cancels terms however they are nested.
struct LinearForm {
    std::map<Expr, int64_t, IRDeepCompare> factors;
    int64_t constant = 0;

    void add(const Expr& term, int64_t factor) {
        const auto* product = term.as<Mul>();
        if (const auto value = as_const_int(term)) {
            constant += *value * factor;
        } else if (const auto* sum = term.as<Add>()) {
            add(sum->a, factor);
            add(sum->b, factor);
        } else if (const auto* difference = term.as<Sub>()) {
            add(difference->a, factor);
            add(difference->b, -factor);
        } else if (product != nullptr && is_const(product->b)) {
            add(product->a, factor * *as_const_int(product->b));
        } else {
            factors[term] += factor;
        }
    }
};

// Runs twice: first to gather each array's constants, then to replace each by its rank among them.
class PrivatizeRegisters : public KernelMutator {
    using KernelMutator::visit;

    struct Array {
        std::map<std::string, int64_t> own_part;  // The factor of each work-item id.
        std::set<int64_t> constants;
    };

    Stmt visit(const For* loop) override {
        if (loop->for_type == ForType::GPUThread) item_ids_.insert(loop->name);
        return KernelMutator::visit(loop);
    }

    template <class LetOrLetStmt>
    auto visit_let(const LetOrLetStmt* let) -> decltype(let->body) {
        if (!in_kernel()) return IRMutator::visit(let);
        lets_.emplace_back(let->name, let->value);
        auto mutated = IRMutator::visit(let);
        lets_.pop_back();
        return mutated;
    }
    Stmt visit(const LetStmt* let) override { return visit_let(let); }
    Expr visit(const Let* let) override { return visit_let(let); }

    Expr expand(Expr index) const {
        for (auto let = lets_.rbegin(); let != lets_.rend() && !is_const(index); ++let) {
            if (expr_uses_var(index, let->first)) index = substitute(let->first, let->second, index);
        }
        return simplify(substitute_in_all_lets(index));
    }

    Expr private_index(Array& array, const Expr& group_index) {
        const Expr index = expand(group_index);
        const auto* vector = index.as<Ramp>();
        if (vector != nullptr && !is_const_one(vector->stride)) fail("a register vector is not contiguous", index);
        LinearForm form;
        form.add(vector != nullptr ? vector->base : index, 1);

        std::map<std::string, int64_t> own_part;
        for (const auto& [term, factor] : form.factors) {
            if (factor == 0) continue;
            const auto* item = term.as<Variable>();
            if (item == nullptr || item_ids_.count(item->name) == 0) fail("a register array is indexed at run time", index);
            own_part[item->name] = factor;
        }
        if (array.constants.empty()) array.own_part = own_part;
        if (own_part != array.own_part) fail("stages deal a register array out differently", index);

        const int lanes = index.type().lanes();
        for (int lane = 0; lane < lanes; ++lane) array.constants.insert(form.constant + lane);
        const int rank = static_cast<int>(std::distance(array.constants.begin(), array.constants.find(form.constant)));
        return vector != nullptr ? Ramp::make(rank, 1, lanes) : Expr(rank);
    }

    Expr visit(const Load* load) override {
        const auto array = arrays_.find(load->name);
        if (array == arrays_.end()) return IRMutator::visit(load);
        return Load::make(load->type, load->name, private_index(array->second, load->index), load->image, load->param,
                          load->predicate, load->alignment);
    }

    Stmt visit(const Store* store) override {
        const auto array = arrays_.find(store->name);
        if (array == arrays_.end()) return IRMutator::visit(store);
        return Store::make(store->name, mutate(store->value), private_index(array->second, store->index), store->param,
                           store->predicate, store->alignment);
    }

    Stmt visit(const Allocate* allocation) override {
        if (allocation->memory_type != MemoryType::Register) return IRMutator::visit(allocation);
        const Array& array = arrays_[allocation->name];
        const Stmt body = mutate(allocation->body);
        return Allocate::make(allocation->name, allocation->type, allocation->memory_type,
                              {static_cast<int>(array.constants.size())}, allocation->condition, body);
    }

    std::map<std::string, Array> arrays_;
    std::set<std::string> item_ids_;
    std::vector<std::pair<std::string, Expr>> lets_;
};

}  // namespace

Stmt privatize_registers(const Stmt& pipeline) {
    PrivatizeRegisters pass;
    pass.mutate(pipeline);
    return pass.mutate(pipeline);
}

}  // namespace halops::lowering
