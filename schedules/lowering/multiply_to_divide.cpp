// GPUs have no integer divider, and Halide's signed division adds a dozen fix-ups. For 0 <= n < 2^31 and d >= 1,
//     n / d = mul_hi(2 n, m) >> s,    where s = ceil(log2 d) and m = ceil(2^(31 + s) / d).
// Kernels divide only to take a position apart, so n counts up from zero and d is an extent.
#include <algorithm>

#include "schedules/lowering/passes.h"

namespace halops::lowering {
namespace {

class MultiplyToDivide : public KernelMutator {
    using KernelMutator::visit;

    struct Divisor {
        Expr value;
        std::string multiplier, shift;
    };

    Stmt visit(const For* loop) override {
        const bool is_launch = !in_kernel() && is_gpu(loop->for_type);
        const ScopedBinding<> varies(varying_, loop->name);
        Stmt result = KernelMutator::visit(loop);
        if (!is_launch) return result;
        for (const Divisor& divisor : divisors_) {
            const Expr d = cast<uint32_t>(max(divisor.value, 1));
            const Expr s = Variable::make(UInt(32), divisor.shift);
            const Expr m = ((make_one(UInt(64)) << (s + 31)) + d - 1) / d;
            result = LetStmt::make(divisor.multiplier, cast<uint32_t>(m), result);
            result = LetStmt::make(divisor.shift, 32 - count_leading_zeros(d - 1), result);
        }
        return result;
    }

    bool applies(const Expr& divisor) const {
        return in_kernel() && divisor.type() == Int(32) && !is_const(divisor) && !expr_uses_vars(divisor, varying_);
    }

    Expr dividend(const Expr& n) {
        require_counts_up(n);
        return mutate(n);
    }

    // `n` must be built from loop counters and extents by operations that keep them non-negative.
    void require_counts_up(const Expr& n) const {
        const bool is_leaf =
            n.as<Variable>() != nullptr || n.as<Mod>() != nullptr || is_positive_const(n) || is_const_zero(n);
        if (!is_leaf && !both_count_up<Add>(n) && !both_count_up<Mul>(n) && !both_count_up<Div>(n) &&
            !both_count_up<Max>(n)) {
            fail("a dividend may be negative", n);
        }
    }

    template <class Operation>
    bool both_count_up(const Expr& n) const {
        const auto* operation = n.as<Operation>();
        if (operation == nullptr) return false;
        require_counts_up(operation->a);
        require_counts_up(operation->b);
        return true;
    }

    Expr quotient(const Expr& n, const Expr& d) {
        auto known = std::find_if(divisors_.begin(), divisors_.end(),
                                  [&](const Divisor& other) { return equal(other.value, d); });
        if (known == divisors_.end()) {
            const std::string index = std::to_string(divisors_.size());
            known = divisors_.insert(known, {d, "divisor_multiplier_" + index, "divisor_shift_" + index});
        }
        const Expr high =
            Call::make(UInt(32), "mul_hi", {cast<uint32_t>(n) << 1, Variable::make(UInt(32), known->multiplier)},
                       Call::PureExtern);
        return cast<int>(high >> Variable::make(UInt(32), known->shift));
    }

    Expr visit(const Div* division) override {
        return applies(division->b) ? quotient(dividend(division->a), division->b) : IRMutator::visit(division);
    }

    Expr visit(const Mod* remainder) override {
        if (!applies(remainder->b)) return IRMutator::visit(remainder);
        const Expr n = dividend(remainder->a);
        return n - quotient(n, remainder->b) * remainder->b;
    }

    Scope<> varying_;  // The loop counters.
    std::vector<Divisor> divisors_;
};

}  // namespace

Stmt multiply_to_divide(const Stmt& pipeline) {
    return MultiplyToDivide().mutate(pipeline);
}

}  // namespace halops::lowering
