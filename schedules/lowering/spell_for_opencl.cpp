// Small mismatches between what Halide prints and what OpenCL C needs.
#include "schedules/lowering/passes.h"

namespace halops::lowering {
namespace {

class SpellForOpenCl : public KernelMutator {
    using KernelMutator::visit;

    Expr visit(const Call* call) override {
        // Halide ends a loop over work-group stages with barrier(0), which orders no memory.
        if (call->is_intrinsic(Call::gpu_thread_barrier)) {
            const int fence = CodeGen_GPU_Dev::MemoryFenceType::Shared;
            return Call::make(call->type, Call::gpu_thread_barrier, {fence}, call->call_type);
        }
        if (!in_kernel() || !starts_with(call->name, "halops_") || ends_with(call->name, ")"))
            return IRMutator::visit(call);

        // OpenCL C has no overloading. The vectorizer widens every argument, but a post-op's last three are scalars.
        std::vector<Expr> arguments;
        for (const Expr& argument : call->args) {
            const bool is_scalar = call->name == "halops_post_op" && arguments.size() >= 2;
            arguments.push_back(mutate(is_scalar ? uniform(argument) : argument));
        }
        return Call::make(call->type, call->name + "_" + std::to_string(call->type.lanes()), arguments,
                          call->call_type);
    }

    // Halide prints one operation per statement, and a driver may fuse a multiply and an add only within one.
    Expr visit(const Add* add) override {
        const bool product_first = add->a.as<Mul>() != nullptr;
        const auto* product = (product_first ? add->a : add->b).as<Mul>();
        if (!in_kernel() || !add->type.is_float() || product == nullptr) return IRMutator::visit(add);
        return Call::make(add->type, "halops_multiply_add",
                          {mutate(product->a), mutate(product->b), mutate(product_first ? add->b : add->a)},
                          Call::PureExtern);
    }

    // Halide would build a mask for each choice between two whole vectors.
    Expr visit(const Select* choice) override {
        const auto* whole = choice->condition.as<Broadcast>();
        const Expr condition = whole != nullptr ? whole->value : choice->condition;
        if (choice->type.is_scalar() || condition.type().is_vector()) return IRMutator::visit(choice);
        return Call::make(choice->type, "halops_choose",
                          {mutate(condition), mutate(choice->true_value), mutate(choice->false_value)},
                          Call::PureExtern);
    }

    // Halide prints a local vector's index as `(4 * x + 8) >> 2`, in which drivers miss the constant offset.
    Expr factored(const Expr& index, const ModulusRemainder& alignment) {
        const auto* vector = index.as<Ramp>();
        if (vector == nullptr || !is_const_one(vector->stride) || alignment.modulus % vector->lanes != 0 ||
            alignment.remainder % vector->lanes != 0) {
            return mutate(index);
        }
        return Ramp::make(simplify(vector->base / vector->lanes) * vector->lanes, 1, vector->lanes);
    }

    Expr visit(const Load* load) override { return with_index(load, factored(load->index, load->alignment)); }

    Stmt visit(const Store* store) override {
        return with_index(store, factored(store->index, store->alignment), mutate(store->value));
    }
};

}  // namespace

Stmt spell_for_opencl(const Stmt& pipeline) {
    return SpellForOpenCl().mutate(pipeline);
}

}  // namespace halops::lowering
