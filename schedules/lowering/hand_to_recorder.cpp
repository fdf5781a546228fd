// A compiled pipeline imports nothing of Halide's runtime, so it cannot merge with an app's own copy of that. Its
// kernel text shrinks about eight times, and is expanded only if the variant is chosen.
#include <zlib.h>

#include "halops/version.h"
#include "schedules/lowering/passes.h"

namespace halops::lowering {
namespace {

class HandToRecorder : public IRMutator {
public:
    explicit HandToRecorder(std::string prelude) : prelude_(std::move(prelude)) {}

private:
    using IRMutator::visit;

    static Expr to_recorder(const std::string& name, std::vector<Expr> arguments) {
        arguments.insert(arguments.begin(), Variable::make(type_of<void*>(), "__user_context"));
        return Call::make(Int(32), name, arguments, Call::Extern);
    }

    Expr compressed_source(const Expr& address) const {
        const Buffer<> printed = address.as<Call>()->args[0].as<Variable>()->image;
        std::string text = static_cast<const char*>(printed.data());
        text.insert(text.rfind("__kernel void "), prelude_);

        uLongf size = compressBound(text.size());
        Buffer<uint8_t> packed(static_cast<int>(size), "kernel_text");
        if (compress2(packed.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(),
                      Z_BEST_COMPRESSION) != Z_OK) {
            fail("zlib cannot compress a kernel of this many bytes", text.size());
        }
        packed.crop(0, 0, static_cast<int>(size));
        const Expr buffer = Variable::make(type_of<halide_buffer_t*>(), packed.name() + ".buffer", packed);
        return to_recorder("halops_aot_source", {HALOPS_VERSION_MAJOR, HALOPS_VERSION_MINOR,
                                                 Call::make(Handle(), Call::buffer_get_host, {buffer}, Call::Extern),
                                                 packed.width(), static_cast<int>(text.size())});
    }

    Expr visit(const Call* call) override {
        if (call->name == "halide_opencl_initialize_kernels") return compressed_source(call->args[1]);
        if (call->name == "halide_opencl_run")
            return to_recorder("halops_aot_run", {call->args.begin() + 1, call->args.end()});
        // Nothing is on the device, or needs freeing, while a launch is recorded.
        if (call->is_intrinsic(Call::register_destructor) || call->name == "halide_copy_to_device" ||
            ends_with(call->name, "_device_interface")) {
            return make_zero(call->type);
        }
        if (starts_with(call->name, "halide_")) fail("the pipeline calls Halide's runtime", Expr(call));
        return IRMutator::visit(call);
    }

    std::string prelude_;
};

}  // namespace

Stmt hand_to_recorder(const Stmt& pipeline, const Target& target, const std::string& prelude) {
    return HandToRecorder(prelude).mutate(inject_gpu_offload(pipeline, target));
}

}  // namespace halops::lowering
