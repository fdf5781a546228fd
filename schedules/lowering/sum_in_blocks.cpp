// An f32 accumulator's error grows with the number of terms that it takes. Under `fixed_long_sum` this empties a tile's
// accumulators into a second set every few steps. Halide's rfactor would nest two loops, and break the prefetch.
#include "schedules/lowering/passes.h"

namespace halops::lowering {
namespace {

class SumInBlocks : public KernelMutator {
public:
    explicit SumInBlocks(int steps) : steps_(steps) {}
    int loops = 0;

private:
    using KernelMutator::visit;

    Stmt visit(const Allocate* array) override {
        if (starts_with(array->name, "sum")) sizes_[array->name] = array->constant_allocation_size();
        return IRMutator::visit(array);
    }

    Stmt visit(const Store* store) override {
        if (sizes_.count(store->name) != 0) sum_ = store->name;
        return store;
    }

    Stmt visit(const For* loop) override {
        sum_.clear();
        Stmt unchanged = KernelMutator::visit(loop);
        if (!in_kernel() || loop->for_type != ForType::Serial || sum_.empty()) return unchanged;
        ++loops;

        const std::string total = "earlier_blocks";
        const Expr zero = make_zero(Float(32, 4));
        // A second large tile in registers would halve the work groups in flight. An index that the driver cannot fold
        // keeps it in private memory, which is cheap at this rate.
        const Expr hidden_zero =
            sizes_[sum_] >= 32 ? Call::make(Int(32), "get_global_offset", {0}, Call::PureExtern) : 0;
        std::vector<Stmt> start, carry, finish;
        for (int at = 0; at < sizes_[sum_]; at += 4) {
            const auto index = [&](const std::string& array) {
                return Ramp::make(array == total ? hidden_zero + at : at, 1, 4);
            };
            const auto alignment = [&](const std::string& array) {
                return ModulusRemainder(array == total ? 1 : 4, 0);
            };
            const auto get = [&](const std::string& array) {
                return Load::make(zero.type(), array, index(array), {}, {}, const_true(4), alignment(array));
            };
            const auto set = [&](const std::string& array, const Expr& value) {
                return Store::make(array, value, index(array), {}, const_true(4), alignment(array));
            };
            start.push_back(set(total, zero));
            carry.push_back(Block::make(set(total, get(total) + get(sum_)), set(sum_, zero)));
            finish.push_back(set(sum_, get(total) + get(sum_)));
        }
        const Expr is_long = Variable::make(Bool(), "fixed_long_sum");
        const Expr block_ends = (Variable::make(Int(32), loop->name) & (steps_ - 1)) == steps_ - 1;
        const Stmt step = Block::make(loop->body, IfThenElse::make(is_long && block_ends, Block::make(carry)));
        return Allocate::make(total, Float(32), MemoryType::Register, {sizes_[sum_]}, const_true(),
                              Block::make({IfThenElse::make(is_long, Block::make(start)), with_body(loop, step),
                                           IfThenElse::make(is_long, Block::make(finish)), Free::make(total)}));
    }

    int steps_;
    std::map<std::string, int> sizes_;
    std::string sum_;
};

}  // namespace

Stmt sum_in_blocks(const Stmt& pipeline, int steps) {
    if (steps == 0) return pipeline;
    SumInBlocks pass(steps);
    Stmt result = pass.mutate(pipeline);
    if (pass.loops != 1 || (steps & (steps - 1)) != 0)
        fail("a sum needs one loop and blocks of 2^n steps; loops", pass.loops);
    return result;
}

}  // namespace halops::lowering
