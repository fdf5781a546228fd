// Halide's loop is       { read, and store to local memory; barrier; compute; barrier }
// which leaves a work group idle while it reads. This makes it
//                  read; { store to local memory; read the next step; barrier; compute; barrier }
// with the values in flight held in registers. The barrier after the reads stops the driver from delaying them.
#include "schedules/lowering/passes.h"

namespace halops::lowering {
namespace {

// Copies one of the three parts out of the loop's body.
class Extract : public IRMutator {
public:
    enum class Part { read, stage, compute };

    // Reads are made only if `wanted`.
    Extract(Part part, std::string local_memory, Expr wanted = const_true())
        : part_(part), local_memory_(std::move(local_memory)), wanted_(std::move(wanted)) {}

    // The type of each value in flight.
    const std::vector<Type>& in_flight() const { return in_flight_; }
    static std::string register_name(size_t index) { return "in_flight_" + std::to_string(index); }

private:
    using IRMutator::visit;

    Expr visit(const Call* call) override {
        if (call->name != "halops_read_if") return IRMutator::visit(call);
        if (!staging_) fail("a read in a staged loop does not go to local memory", Expr(call));
        const int lanes = call->type.lanes();
        const std::string name = register_name(in_flight_.size());
        const Expr index = lanes > 1 ? Ramp::make(0, 1, lanes) : Expr(0);
        in_flight_.push_back(call->type);
        const Expr condition = is_const_one(wanted_) ? call->args[0] : wanted_ && uniform(call->args[0]);
        const Expr read =
            Call::make(call->type, call->name, {condition, call->args[1], call->args[2]}, call->call_type);
        reads_.push_back(Store::make(name, read, index, Parameter(), const_true(lanes), {0, 0}));
        return Load::make(call->type, name, index, Buffer<>(), Parameter(), const_true(lanes), {0, 0});
    }

    Stmt visit(const Store* store) override {
        const ScopedValue<bool> staging(staging_, store->name == local_memory_);
        if (staging_ == (part_ == Part::compute)) return Evaluate::make(0);
        reads_.clear();
        Stmt mutated = IRMutator::visit(store);
        if (staging_ && reads_.size() != 1) fail("a staged value is not one guarded read", Stmt(store));
        return part_ == Part::read ? reads_[0] : mutated;
    }

    Stmt visit(const Evaluate* /*barrier*/) override { return Evaluate::make(0); }

    Stmt visit(const LetStmt* let) override { fail("a staged loop shares a loaded value", let->value); }

    Stmt visit(const Block* block) override {
        Stmt first = mutate(block->first);
        Stmt rest = mutate(block->rest);
        if (is_no_op(first)) return rest;
        return is_no_op(rest) ? first : Block::make(first, rest);
    }

    Part part_;
    std::string local_memory_;
    Expr wanted_;
    bool staging_ = false;
    std::vector<Type> in_flight_;
    std::vector<Stmt> reads_;
};

class PrefetchNextStep : public KernelMutator {
    using KernelMutator::visit;

    Stmt visit(const Allocate* allocation) override {
        if (allocation->memory_type == MemoryType::GPUShared) local_memory_ = allocation->name;
        return IRMutator::visit(allocation);
    }

    Expr visit(const Call* call) override {
        if (call->is_intrinsic(Call::gpu_thread_barrier)) barrier_ = Evaluate::make(call);
        return IRMutator::visit(call);
    }

    Stmt visit(const For* loop) override {
        barrier_ = Stmt();
        Stmt unchanged = KernelMutator::visit(loop);
        if (!in_kernel() || loop->for_type != ForType::Serial || !barrier_.defined()) return unchanged;

        Extract reads(Extract::Part::read, local_memory_);
        const Stmt read = reads.mutate(loop->body);
        const Stmt stage = Extract(Extract::Part::stage, local_memory_).mutate(loop->body);
        const Stmt compute = Extract(Extract::Part::compute, local_memory_).mutate(loop->body);
        // Halide drops the guards that it can prove inside the loop, so they do not cover the step after the last.
        const Expr step = Variable::make(Int(32), loop->name);
        const Stmt read_next =
            substitute(loop->name, step + 1,
                       Extract(Extract::Part::read, local_memory_, step < loop->min + loop->extent).mutate(loop->body));

        Stmt result = Block::make(substitute(loop->name, loop->min, read),
                                  with_body(loop, Block::make({stage, read_next, barrier_, compute, barrier_})));
        for (size_t i = 0; i < reads.in_flight().size(); ++i) {
            const Type type = reads.in_flight()[i];
            const std::string name = Extract::register_name(i);
            result = Allocate::make(name, type.element_of(), MemoryType::Register, {type.lanes()}, const_true(),
                                    Block::make(result, Free::make(name)));
        }
        return result;
    }

    std::string local_memory_;
    Stmt barrier_;
};

}  // namespace

Stmt prefetch_next_step(const Stmt& pipeline) {
    return PrefetchNextStep().mutate(pipeline);
}

}  // namespace halops::lowering
