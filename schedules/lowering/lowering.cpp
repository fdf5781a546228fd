#include "schedules/lowering/lowering.h"

#include "schedules/lowering/passes.h"

namespace halops::lowering {
namespace {

class AllPasses : public IRMutator {
public:
    AllPasses(const Target& target, std::string prelude, const PassOptions& options)
        : target_(target), prelude_(std::move(prelude)), options_(options) {}

    using IRMutator::mutate;

    Stmt mutate(const Stmt& pipeline) override {
        Stmt lowered = privatize_registers(inline_index_math(pipeline));
        lowered = sum_in_blocks(options_.prefetch ? prefetch_next_step(lowered) : lowered, options_.steps_per_block);
        for (const auto pass : {multiply_to_divide, read_texels, address_global_memory, keep_structure_in_kernel,
                                spell_for_opencl, share_index_math, route_refusals}) {
            lowered = pass(lowered);
        }
        return hand_to_recorder(lowered, target_, prelude_);
    }

private:
    Target target_;
    std::string prelude_;
    PassOptions options_;
};

}  // namespace

void add_passes(Pipeline pipeline, const Target& target, const std::string& prelude, const PassOptions& options) {
    pipeline.add_custom_lowering_pass(new AllPasses(target, prelude, options));
}

int run_generator(std::vector<char*> arguments) {
    return generate_filter_main(static_cast<int>(arguments.size()), arguments.data());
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
std::string print_statements(const Expr& value) {
    DeviceArgument place("value", true, MemoryType::Auto, Float(32), 1);
    place.write = true;
    const auto printer = new_CodeGen_OpenCL_Dev(get_host_target().with_feature(Target::OpenCL));
    printer->init_module();
    printer->add_kernel(Store::make("value", value, 0, Parameter(), const_true(), {}), "statements", {place});
    const std::string text = printer->compile_to_src().data();
    const size_t begin = text.find('{', text.find("void statements("));
    return text.substr(begin, text.rfind('}') + 1 - begin);
}

}  // namespace halops::lowering
