// Two changes to the loop over a sum's steps, which Halide's directives cannot express.
//
// Reading ahead. Halide's loop is     { read, and store to local memory; barrier; compute; barrier }
// which leaves a work group idle while it reads. This makes it
//                                read; { store to local memory; read the next step; barrier; compute; barrier }
// with the values in flight held in registers. The barrier after the reads stops the driver from delaying them.
// Operands that go straight to registers are read ahead likewise.
//
// Blocks. An accumulator's error grows with the number of terms that it takes, so every few steps a tile's accumulators
// are emptied into totals. Halide's rfactor would nest two loops, and break the reading ahead.
#include "compiler/passes.h"

namespace halops::compiler {
namespace {

Stmt with_registers(const std::string& name, Type type, int size, const Stmt& body,
                    MemoryType memory = MemoryType::Register) {
    return Allocate::make(name, type.element_of(), memory, {size}, const_true(), body);
}

// The arrays that a statement stores to.
class StoredArrays : public IRVisitor {
public:
    explicit StoredArrays(const Stmt& statement) { statement.accept(this); }
    std::map<std::string, Type> types;

private:
    using IRVisitor::visit;
    void visit(const Store* write) override { types.emplace(write->name, write->value.type()); }
};

bool is_of(const std::string& array, const std::string& stage) {
    return array == stage || starts_with(array, stage + ".");
}

bool reads_global_memory(const Stmt& statement) {
    bool reads = false;
    for_each_expr(statement, [&](const Expr& value) {
        reads |= named_by(value.as<Call>(), kRead) || named_by(value.as<Call>(), kTexel);
    });
    return reads;
}

// Whether a statement only moves values from global memory into one array of registers.
bool fills_registers(const Stmt& statement) {
    bool reads_others = false;
    for_each_expr(statement, [&](const Expr& value) { reads_others |= value.as<Load>() != nullptr; });
    return !reads_others && reads_global_memory(statement);
}

// Replaces each read of global memory by the register that it will have arrived in.
class TakeReads : public IRMutator {
public:
    std::vector<Expr> reads;

    static std::string register_of(size_t read) { return "ahead." + std::to_string(read); }

    // The reads, into their registers.
    Stmt issue(const std::string& step, const Expr& value, const Expr& wanted) const {
        std::vector<Stmt> stores;
        for (const Expr& read : reads) {
            const Expr moved = substitute(step, value, read);
            std::vector<Expr> arguments = moved.as<Call>()->args;
            if (named_by(moved.as<Call>(), kRead) && !is_const_one(wanted)) {
                // After the last step nothing needs the value, and keeping the old one costs no instruction.
                if (is_const_one(arguments[0])) arguments[3] = load(read.type(), register_of(stores.size()), 0);
                arguments[0] = both(arguments[0], wanted);
            }
            stores.push_back(
                store(register_of(stores.size()), 0, call(moved.as<Call>()->name, read.type(), arguments)));
        }
        return make_block(stores);
    }

private:
    using IRMutator::visit;

    Expr visit(const Call* read) override {
        if (!named_by(read, kRead) && !named_by(read, kTexel)) return IRMutator::visit(read);
        std::vector<Expr> arguments = read->args;
        for (size_t i = 0; i < std::min<size_t>(arguments.size(), 3); ++i) {
            if (!is_index_math(arguments[i])) fail("a staged read depends on memory", Expr(read));
        }
        if (named_by(read, kRead)) arguments[0] = both(reached_, arguments[0]);
        reads.push_back(call(read->name, read->type, arguments));
        return load(read->type, register_of(reads.size() - 1), 0);
    }

    Stmt visit(const IfThenElse* branch) override {
        if (branch->else_case.defined()) fail("staging has an else", branch->condition);
        const ScopedValue<Expr> inside(reached_, both(reached_, branch->condition));
        return IfThenElse::make(branch->condition, mutate(branch->then_case));
    }

    Stmt visit(const For* loop) override { fail("staging has a loop of its own", loop->name); }
    Stmt visit(const LetStmt* let) override { fail("staging names a value from memory", let->value); }

    Expr reached_ = const_true();
};

class PipelineSteps : public IRMutator {
public:
    PipelineSteps(const Launch& launch, const Pipelining& pipelining)
        : local_memory_(launch.local_memory), pipelining_(pipelining) {}
    int loops = 0;

private:
    using IRMutator::visit;

    Stmt read_ahead(const For* loop) const {
        std::vector<Stmt> staging, computing, labels;
        for (const Stmt& statement : statements_of(loop->body)) {
            if (is_barrier(statement)) continue;
            labels.push_back(statement);
            if (const auto* label = statement.as<Evaluate>();
                label != nullptr && named_by(label->value.as<Call>(), kStage))
                continue;
            const auto stored = StoredArrays(statement).types;
            const bool stages = stored.count(local_memory_) != 0 || (computing.empty() && fills_registers(statement));
            if (stages && (stored.size() > 1 || !computing.empty()))
                fail("a step does not stage its operands first, and then compute", statement);
            std::vector<Stmt>& part = stages ? staging : computing;
            part.insert(part.end(), labels.begin(), labels.end());
            labels.clear();
        }
        if (staging.empty()) fail("a loop that reads ahead stages nothing", loop->name);

        TakeReads ahead;
        const Stmt stage = ahead.mutate(make_block(staging));
        const Expr next = Variable::make(Int(32), loop->name) + 1;
        const Stmt step = make_block({stage, ahead.issue(loop->name, next, next < simplify(loop->min + loop->extent)),
                                      make_barrier(), make_block(computing), make_barrier()});
        // Halide has unrolled its own loops by now, so the printer takes this mark as a hint for the driver.
        const Stmt steps =
            For::make(loop->name, loop->min, loop->extent, pipelining_.in_pairs ? ForType::Unrolled : loop->for_type,
                      loop->partition_policy, loop->device_api, step);
        Stmt all = Block::make(ahead.issue(loop->name, loop->min, const_true()), steps);
        for (size_t i = ahead.reads.size(); i-- > 0;)
            all = with_registers(TakeReads::register_of(i), ahead.reads[i].type(), ahead.reads[i].type().lanes(), all);
        return all;
    }

    // An index that the driver cannot fold keeps the totals in private memory, which is cheap at this rate. A second
    // large tile in registers would halve the work groups in flight.
    Expr total_index(int first) const {
        return pipelining_.totals_in_memory ? call("hidden_zero", Int(32), {}) + first / 4 : Expr(first);
    }

    // A statement for each vector of the sum, given the vector's place, its run so far and its total.
    Stmt for_each_vector(const std::function<Stmt(int, const Expr&, const Expr&)>& make) const {
        std::vector<Stmt> all;
        for (int first = 0; first < sum_->constant_allocation_size(); first += 4) {
            const Expr run = cast(Float(32, 4), load(sum_->type.with_lanes(4), sum_->name, first));
            all.push_back(make(first, run, load(Float(32, 4), kTotals, total_index(first))));
        }
        return is_const_one(pipelining_.has_blocks) ? make_block(all)
                                                    : IfThenElse::make(pipelining_.has_blocks, make_block(all));
    }

    Stmt carry_in_step(const For* loop) const {
        const int steps = pipelining_.steps_per_block;
        if (steps < 1 || (steps & (steps - 1)) != 0 || sum_->constant_allocation_size() % 4 != 0)
            fail("a sum needs vectors of four, and blocks of 2^n steps", steps);
        const Stmt carry = for_each_vector([&](int first, const Expr& run, const Expr& total) {
            return Block::make(store(kTotals, total_index(first), total + run),
                               store(sum_->name, first, make_zero(sum_->type.with_lanes(4))));
        });
        const Expr block_ends = (Variable::make(Int(32), loop->name) & (steps - 1)) == steps - 1;
        const auto* optional = carry.as<IfThenElse>();
        const Stmt at_end = IfThenElse::make(block_ends, optional != nullptr ? optional->then_case : carry);
        return with_body(
            loop,
            Block::make(loop->body, optional != nullptr ? IfThenElse::make(optional->condition, at_end) : at_end));
    }

    Stmt visit(const For* loop) override {
        if (flag_.defined()) return IfThenElse::make(flag_ != 0, loop);
        const bool adds_up = sum_ != nullptr && StoredArrays(loop->body).types.count(sum_->name) != 0;
        const bool stages = pipelining_.reads_ahead && reads_global_memory(loop->body);
        if (!adds_up && !stages) return loop;
        ++loops;
        const Stmt carried = adds_up ? carry_in_step(loop) : Stmt(loop);
        Stmt steps = stages ? read_ahead(carried.as<For>()) : carried;
        if (!adds_up) return steps;

        const Stmt start = for_each_vector([&](int first, const Expr& run, const Expr& /*total*/) {
            return store(kTotals, total_index(first), make_zero(run.type()));
        });
        // An f32 sum takes its total back. A narrower one cannot, so its readers are sent to the totals.
        const Stmt finish = for_each_vector([&](int first, const Expr& run, const Expr& total) {
            return sum_->type == Float(32) ? store(sum_->name, first, total + run)
                                           : store(kTotals, total_index(first), total + run);
        });
        return make_block({start, steps, finish});
    }

    Stmt visit(const Store* write) override {
        if (is_of(write->name, pipelining_.only_if)) flag_ = load(write->value.type(), write->name, write->index);
        return IRMutator::visit(write);
    }

    Expr visit(const Cast* widened) override {
        const auto* read = widened->value.as<Load>();
        if (sum_ == nullptr || sum_->type == Float(32) || read == nullptr || read->name != sum_->name)
            return IRMutator::visit(widened);
        if (pipelining_.totals_in_memory || !is_const_one(pipelining_.has_blocks))
            fail("a narrow sum needs totals in registers, always", Expr(widened));
        return load(widened->type, kTotals, first_lane(read->index));
    }

    Stmt visit(const Allocate* array) override {
        if (!is_of(array->name, pipelining_.sum)) return IRMutator::visit(array);
        const ScopedValue<const Allocate*> inside(sum_, array);
        return with_registers(kTotals, Float(32), array->constant_allocation_size(), IRMutator::visit(array),
                              pipelining_.totals_in_memory ? MemoryType::Stack : MemoryType::Register);
    }

    static constexpr const char* kTotals = "total";
    std::string local_memory_;
    const Pipelining& pipelining_;
    const Allocate* sum_ = nullptr;
    Expr flag_;
};

// Halide puts a barrier between any two stages of a work group, even if both are in registers.
class DropIdleBarriers : public IRMutator {
public:
    explicit DropIdleBarriers(std::string local_memory) : local_memory_(std::move(local_memory)) {}

private:
    using IRMutator::visit;

    Expr visit(const Load* read) override {
        is_touched_ |= read->name == local_memory_;
        return IRMutator::visit(read);
    }

    Stmt visit(const Store* write) override {
        is_touched_ |= write->name == local_memory_;
        return IRMutator::visit(write);
    }

    Stmt visit(const Evaluate* statement) override {
        if (!is_barrier(statement)) return IRMutator::visit(statement);
        return std::exchange(is_touched_, false) ? Stmt(statement) : Evaluate::make(0);
    }

    // A step's first barrier may be there for the step before, unless that ends with one of its own.
    Stmt visit(const For* loop) override {
        const bool was_touched = is_touched_;
        is_touched_ |=
            StoredArrays(loop->body).types.count(local_memory_) != 0 && !is_barrier(statements_of(loop->body).back());
        Stmt same = IRMutator::visit(loop);
        is_touched_ |= was_touched;
        return same;
    }

    std::string local_memory_;
    bool is_touched_ = false;  // Since the last barrier.
};

}  // namespace

void pipeline_steps(Launch& launch, const Pipelining& pipelining) {
    if (pipelining.reads_ahead || !pipelining.sum.empty()) {
        PipelineSteps pass(launch, pipelining);
        launch.body = pass.mutate(launch.body);
        if (pass.loops != 1) fail("there must be one loop over a sum's steps; there are", pass.loops);
    }
    launch.body = DropIdleBarriers(launch.local_memory).mutate(launch.body);
}

}  // namespace halops::compiler
