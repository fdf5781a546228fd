#include "runtime/aot/launch.h"

namespace halops::detail {

Result<std::shared_ptr<Launch>> Launch::create(ContextState& context, const Variant& variant, const Bindings& bindings,
                                               const KernelOptions& options) {
    HALOPS_LET(recording, record(variant, bindings));
    HALOPS_LET(text, write_kernel(recording, options));
    HALOPS_LET(program, context.programs->get(std::move(text.source), options.name, !options.specialize));
    HALOPS_LET(kernel, HALOPS_MAKE(clCreateKernel, program->handle.get(), options.name.c_str()));

    size_t limit = 0;
    HALOPS_CL(clGetKernelWorkGroupInfo, kernel.get(), context.device.id, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit,
              &limit, nullptr);
    const size_t items = recording.group_size[0] * recording.group_size[1] * recording.group_size[2];
    if (items > limit) return unsupported("its ", items, " work items are over the compiled kernel's limit of ", limit);

    cl_ulong local_bytes = 0;
    HALOPS_CL(clGetKernelWorkGroupInfo, kernel.get(), context.device.id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes,
              &local_bytes, nullptr);
    if (local_bytes > context.device.local_memory_bytes) {
        return unsupported("the compiled kernel's ", local_bytes, " bytes of local memory are over the device's ",
                           context.device.local_memory_bytes);
    }

    auto launch = std::make_shared<Launch>();
    launch->program_ = program;
    launch->kernel_ = kernel;
    launch->group_size_ = recording.group_size;
    for (size_t axis = 0; axis < 3; ++axis)
        launch->global_size_[axis] = recording.groups[axis] * recording.group_size[axis];
    launch->slots_ = text.slots;
    cl_uint index = text.slots.size() + 1;
    for (const cl_uint16& scalars : text.scalars)
        HALOPS_CL(clSetKernelArg, kernel.get(), index++, sizeof scalars, &scalars);
    return launch;
}

Status Launch::enqueue(cl_command_queue queue, const Tensors& tensors, const std::vector<cl_event>& wait_for,
                       cl_event* done) {
    const std::lock_guard lock(mutex_);
    cl_uint index = 0;
    cl_int4 offsets{};
    for (const Slot slot : slots_) {
        HALOPS_CL(clSetKernelArg, kernel_.get(), index++, sizeof(cl_mem), &tensors[slot].memory);
        if (slot <= kLastOffsetSlot) offsets.s[static_cast<size_t>(slot)] = static_cast<cl_int>(tensors[slot].offset);
    }
    HALOPS_CL(clSetKernelArg, kernel_.get(), index, sizeof offsets, &offsets);
    HALOPS_CL(clEnqueueNDRangeKernel, queue, kernel_.get(), 3, nullptr, global_size_.data(), group_size_.data(),
              wait_for.size(), wait_for.empty() ? nullptr : wait_for.data(), done);
    return {};
}

}  // namespace halops::detail
