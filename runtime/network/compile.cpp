#include "runtime/network/compile.h"

#include "runtime/ir/weights.h"
#include "runtime/network/compile_ahead.h"

namespace halops::detail {
namespace {

ReadGiven reader_of(const ir::Values& constants) {
    return [&constants](size_t position) {
        const ir::Value &source = constants[position], plain = ir::stored_plainly(source);
        Array array(plain.constant->bytes.get(), plain.constant->count * size_of(plain.type));
        array.type = plain.type;
        return GivenArray{array, {array.host, [source, plain](const void* /*unused*/) { ir::release_pages(source); }}};
    };
}

std::vector<Digest> digests_of_arrays(const ir::Values& constants) {
    std::vector<Digest> digests;
    for (const ir::Value& constant : constants) digests.push_back(ir::digest_of_array(constant));
    return digests;
}

void check_is_one_part(const Program& program) {
    if (program.workspace_bytes <= program.part_bytes) return;
    throw Error(unsupported("workspace: ", program.workspace_bytes, " bytes is over the limit of ", program.part_bytes,
                            " for one buffer on this device; try a smaller batch, or a Session, which splits it"));
}

}  // namespace

CompiledGraph compile_graph(const ContextState& context, cl_command_queue queue, const Graph& graph,
                            const NetworkOptions& options, Commons* commons) {
    const ir::Graph laid_out = after_passes(graph, context.target, options);
    Precedents own;
    // A kernel that does not fit the device once it is compiled gives way to the next choice.
    std::vector<std::shared_ptr<const Binary>> held;
    for (Rejections rejections;;) {
        auto [program, plan, given] =
            lower(laid_out, context.target, options, commons != nullptr ? commons->precedents : own, rejections);
        PackingJob job{reader_of(given)};
        std::vector<Digest> digests;
        if (commons != nullptr) {
            digests = digests_of_buffers(program, digests_of_arrays(given), job.read).value();
            job.known = commons->constants.take(program, digests);
            job.blocks = true;
        } else {
            check_is_one_part(program);
        }
        held = compile_ahead(*context.device, program, options).value();
        auto executable = Executable::compile(context.device, std::move(program), rejections).value();
        if (!executable) continue;

        // Compiling takes long enough for a file to have changed since the passes read it.
        if (laid_out.check_constants) laid_out.check_constants();
        executable->set_constants(queue, std::move(job), nullptr).check();
        if (commons != nullptr) commons->constants.add(*executable->constants(), digests);
        for (size_t i = 0; i < plan.steps.size() && context.log.callback; ++i)
            context.log(LogLevel::info,
                        concat(to_string(plan.steps[i].problem), ": schedule ", plan.steps[i].schedule));
        return {std::move(plan), std::move(executable)};
    }
}

}  // namespace halops::detail
