#include "schedules/lowering/lowering.h"

#include "schedules/lowering/passes.h"

namespace halops::lowering {
namespace {

class AllPasses : public IRMutator {
public:
    explicit AllPasses(const PassOptions& options) : options_(options) {}

    using IRMutator::mutate;

    Stmt mutate(const Stmt& pipeline) override {
        Stmt lowered = privatize_registers(inline_index_math(pipeline));
        lowered = sum_in_blocks(options_.prefetch ? prefetch_next_step(lowered) : lowered, options_.steps_per_block);
        for (const auto pass : {multiply_to_divide, read_texels, address_global_memory, keep_structure_in_kernel,
                                spell_for_opencl, share_index_math, route_refusals}) {
            lowered = pass(lowered);
        }
        return lowered;
    }

private:
    PassOptions options_;
};

}  // namespace

void add_passes(Pipeline pipeline, const PassOptions& options) {
    pipeline.add_custom_lowering_pass(new AllPasses(options));
}

Stage independent(Func func) {
    for (Dim& loop : func.function().update(0).schedule().dims()) {
        if (loop.is_rvar()) loop.dim_type = DimType::PureRVar;
    }
    return func.update();
}

Expr call(const std::string& name, Type type, const std::vector<Expr>& arguments) {
    return Call::make(type, name, arguments, Call::PureExtern);
}

// Halide prints only kernels, so this prints one that stores the value, and keeps its body.
std::string print_cases(const std::string& signature, const std::vector<Expr>& cases) {
    std::vector<Stmt> branches;
    for (int kind = 0; kind < static_cast<int>(cases.size()); ++kind) {
        const Stmt store = Store::make("value", cases[kind], 0, Parameter(), const_true(), {});
        branches.push_back(IfThenElse::make(Variable::make(Int(32), "kind") == kind, store));
    }
    DeviceArgument value("value", true, MemoryType::Auto, Float(32), 1);
    value.write = true;

    const auto printer = new_CodeGen_OpenCL_Dev(get_host_target().with_feature(Target::OpenCL));
    printer->init_module();
    printer->add_kernel(Block::make(branches), "cases", {value});
    const std::string text = printer->compile_to_src().data();
    const size_t begin = text.find('{', text.find("void cases("));
    const size_t end = text.rfind('}') + 1;
    return signature + " {\nfloat _value[1] = {0};\n" + text.substr(begin, end - begin) + "\nreturn _value[0];\n}\n";
}

}  // namespace halops::lowering
