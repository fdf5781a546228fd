#include "runtime/aot/launch.h"

#include <algorithm>

namespace halops::detail {

Result<std::shared_ptr<Launch>> Launch::create(ContextState& context, const Variant& variant, const Bindings& bindings,
                                               const KernelOptions& options) {
    HALOPS_LET(recording, record(variant, bindings));
    HALOPS_LET(text, write_kernel(recording, options));
    HALOPS_LET(program, context.programs.get(context.context.get(), context.device, std::move(text.source), !options.specialize));
    HALOPS_LET(kernel, HALOPS_MAKE(clCreateKernel, program->handle.get(), options.name.c_str()));

    size_t limit = 0;
    HALOPS_CL(clGetKernelWorkGroupInfo, kernel.get(), context.device.id, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, nullptr);
    const size_t items = recording.group_size[0] * recording.group_size[1] * recording.group_size[2];
    if (items > limit) return unsupported("its ", items, " work items are over the compiled kernel's limit of ", limit);

    auto launch = std::make_shared<Launch>();
    launch->program_ = program;
    launch->kernel_ = kernel;
    launch->group_size_ = recording.group_size;
    for (size_t axis = 0; axis < 3; ++axis) launch->global_size_[axis] = recording.groups[axis] * recording.group_size[axis];
    HALOPS_TRY(launch->set_fixed_arguments(text.arguments, recording.local_memory_bytes));
    return launch;
}

Status Launch::set_fixed_arguments(const std::vector<Recording::Argument>& arguments, size_t local_memory_bytes) {
    cl_uint index = 0;
    for (const Recording::Argument& argument : arguments) {
        if (argument.slot) {
            slots_.emplace_back(*argument.slot, index);
            index += takes_offset(*argument.slot) ? 2 : 1;
        } else {
            HALOPS_CL(clSetKernelArg, kernel_.get(), index++, argument.bytes, &argument.bits);
        }
    }
    // Halide always declares local memory, and OpenCL refuses a size of zero.
    HALOPS_CL(clSetKernelArg, kernel_.get(), index, std::max<size_t>(local_memory_bytes, 4), nullptr);
    return {};
}

Status Launch::enqueue(cl_command_queue queue, const Tensors& tensors, const std::vector<cl_event>& wait_for, cl_event* done) {
    const std::lock_guard lock(mutex_);
    for (const auto& [slot, index] : slots_) {
        const auto offset = static_cast<cl_int>(tensors[slot].offset);
        HALOPS_CL(clSetKernelArg, kernel_.get(), index, sizeof(cl_mem), &tensors[slot].memory);
        if (takes_offset(slot)) HALOPS_CL(clSetKernelArg, kernel_.get(), index + 1, sizeof offset, &offset);
    }
    HALOPS_CL(clEnqueueNDRangeKernel, queue, kernel_.get(), 3, nullptr, global_size_.data(), group_size_.data(),
              wait_for.size(), wait_for.empty() ? nullptr : wait_for.data(), done);
    return {};
}

}  // namespace halops::detail
