// The front half of Halide's lowering. The back half is left out: it checks and copies buffers, which these kernels do
// not have, and moves index math about in ways that the passes would only have to undo.
#include "compiler/passes.h"

namespace halops::compiler {
namespace {

Stmt as_statement(const Expr& writes) {
    if (const auto* let = writes.as<Let>()) return LetStmt::make(let->name, let->value, as_statement(let->body));
    if (const auto* pair = writes.as<Add>()) return Block::make(as_statement(pair->a), as_statement(pair->b));
    const auto* choice = writes.as<Select>();
    if (choice == nullptr) return Evaluate::make(writes);
    return IfThenElse::make(choice->condition, as_statement(choice->true_value), as_statement(choice->false_value));
}

// The output Func has no storage. Its values are the writes.
class EvaluateOutput : public IRMutator {
public:
    explicit EvaluateOutput(std::string output) : output_(std::move(output)) {}

private:
    using IRMutator::visit;

    Stmt visit(const Provide* provide) override {
        return provide->name == output_ ? as_statement(provide->values[0]) : provide;
    }

    std::string output_;
};

Stmt with_extents(const Stmt& loops, const Kernel& kernel) {
    std::map<std::string, Expr> bounds;
    for (size_t axis = 0; axis < kernel.extents.size(); ++axis) {
        bounds[kernel.output.name() + ".min." + std::to_string(axis)] = 0;
        bounds[kernel.output.name() + ".extent." + std::to_string(axis)] = kernel.extents[axis];
    }
    return substitute(bounds, loops);
}

}  // namespace

Stmt make_loops(const Kernel& kernel) {
    const Target target("x86-64-linux-opencl-no_bounds_query");  // Only the OpenCL feature matters.
    const std::vector<Internal::Function> scheduled = {kernel.output.function()};
    auto [outputs, stages] = deep_copy(scheduled, build_environment(scheduled));
    Func(outputs[0]).compute_root().store_root();
    for (auto& stage : stages) stage.second.lock_loop_levels();
    stages = wrap_func_calls(stages);
    const auto [order, fused] = realization_order(outputs, stages);

    bool is_memoized = false;
    Stmt loops = schedule_functions(outputs, fused, stages, target, is_memoized);
    const FuncValueBounds values = compute_function_value_bounds(order, stages);
    loops = with_extents(bounds_inference(loops, outputs, order, fused, stages, values, target), kernel);
    loops = simplify_correlated_differences(simplify(uniquify_variable_names(loops), false));
    loops = lower_safe_promises(allocation_bounds_inference(loops, stages, values));
    loops = remove_undef(loops);
    loops = EvaluateOutput(outputs[0].name()).mutate(loops);
    loops = canonicalize_gpu_vars(split_tuples(loops, stages));
    loops = bound_small_allocations(simplify_correlated_differences(loops));
    loops = select_gpu_api(storage_flattening(loops, outputs, stages, target), target);
    loops = bound_constant_extent_loops(simplify_correlated_differences(unify_duplicate_lets(simplify(loops))));
    loops = simplify(vectorize_loops(unroll_loops(loops), stages));
    return simplify(fuse_gpu_thread_loops(loops));
}

}  // namespace halops::compiler
