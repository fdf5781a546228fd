// The lowering passes, in the order they run: after Halide's own, just before it prints the kernel. Each one fails the
// build on anything that it does not understand.
#pragma once

#include <sstream>

#include "Halide.h"

namespace halops::lowering {

using namespace Halide;
using namespace Halide::Internal;

// Substitutes the names that Halide gave to index math inside the kernel.
Stmt inline_index_math(const Stmt& pipeline);

// Shrinks a register allocation that spans a work group to the elements that one work item touches.
Stmt privatize_registers(const Stmt& pipeline);

// Issues the next step's global reads before this step's arithmetic, in a loop that stages them in local memory.
Stmt prefetch_next_step(const Stmt& pipeline);

// Under `fixed_long_sum`, starts fresh accumulators every so many steps; zero steps leaves the sum alone.
Stmt sum_in_blocks(const Stmt& pipeline, int steps);

// Replaces a kernel's division by a launch-wide value with a multiplication and a shift, prepared on the host.
Stmt multiply_to_divide(const Stmt& pipeline);

// Turns each load of four neighbouring values from a texture into one RGBA read.
Stmt read_texels(const Stmt& pipeline);

// Turns each access to global memory, and its guard `halops_read_if`, into a prelude call on a shared base address.
Stmt address_global_memory(const Stmt& pipeline);

// Keeps the `fixed_*` inputs, and all that depends on them, inside the kernel, for the runtime to make them constants.
Stmt keep_structure_in_kernel(const Stmt& pipeline);

// Names prelude calls by their width, pairs multiplies with adds, and gives each barrier a fence.
Stmt spell_for_opencl(const Stmt& pipeline);

// Names the index math that a kernel repeats.
Stmt share_index_math(const Stmt& pipeline);

// Sends the pipeline's failed checks to the runtime's one handler.
Stmt route_refusals(const Stmt& pipeline);

// Has Halide print the kernel, compresses that text with the prelude, and turns the calls to Halide's runtime into
// calls to runtime/aot/recording.cpp.
Stmt hand_to_recorder(const Stmt& pipeline, const Target& target, const std::string& prelude);

template <class Node>
[[noreturn]] void fail(const std::string& what, const Node& where) {
    std::ostringstream message;
    message << "halops lowering: " << what << ": " << where;
    throw std::runtime_error(message.str());
}

// The scalar that a vectorized, but uniform, argument stands for.
inline Expr uniform(const Expr& value) {
    if (value.type().is_scalar()) return value;
    const auto* broadcast = value.as<Broadcast>();
    if (broadcast == nullptr) fail("a value differs between the lanes of a vector", value);
    return broadcast->value;
}

inline Stmt with_body(const For* loop, const Stmt& body) {
    return For::make(loop->name, loop->min, loop->extent, loop->for_type, loop->partition_policy, loop->device_api,
                     body);
}

inline Expr with_index(const Load* load, const Expr& index) {
    return Load::make(load->type, load->name, index, load->image, load->param, load->predicate, load->alignment);
}

inline Stmt with_index(const Store* store, const Expr& index, const Expr& value) {
    return Store::make(store->name, value, index, store->param, store->predicate, store->alignment);
}

// Halide passes memory to a kernel only if it sees the kernel use it, which a prelude call hides.
inline Stmt with_unreachable(const Stmt& use, const Stmt& body) {
    return Block::make(IfThenElse::make(const_false(), use), body);
}

// A mutator that knows whether it is inside a kernel.
class KernelMutator : public IRMutator {
protected:
    using IRMutator::visit;

    Stmt visit(const For* loop) override {
        if (!is_gpu(loop->for_type)) return IRMutator::visit(loop);
        const auto inside = enter(loop);
        // The extent is the launch's geometry, which the host computes.
        return with_body(loop, mutate(loop->body));
    }

    ScopedValue<bool> enter(const For* loop) { return {in_kernel_, in_kernel_ || is_gpu(loop->for_type)}; }
    bool in_kernel() const { return in_kernel_; }

private:
    bool in_kernel_ = false;
};

}  // namespace halops::lowering
