#include "runtime/opencl/buffers.h"

#include <algorithm>

#include "runtime/base/tensors.h"
#include "runtime/opencl/handles.h"

namespace halops::detail {

Result<BufferInfo> inspect(std::string_view role, cl_mem memory, cl_context context) {
    if (memory == nullptr) return invalid(role, ": its cl_mem is null");
    const auto get = [&](cl_mem_info property, auto& value) {
        return HALOPS_QUERY(clGetMemObjectInfo, memory, property, value);
    };
    cl_context owner = nullptr;
    cl_mem_object_type kind = 0;
    HALOPS_TRY(get(CL_MEM_CONTEXT, owner));
    HALOPS_TRY(get(CL_MEM_TYPE, kind));
    if (owner != context) return invalid(role, ": its cl_mem belongs to another OpenCL context");
    if (kind != CL_MEM_OBJECT_BUFFER) return invalid(role, ": its cl_mem is an image, not a buffer");

    BufferInfo buffer;
    HALOPS_TRY(get(CL_MEM_FLAGS, buffer.flags));
    HALOPS_TRY(get(CL_MEM_SIZE, buffer.bytes));
    HALOPS_TRY(get(CL_MEM_ASSOCIATED_MEMOBJECT, buffer.allocation));
    if (buffer.allocation != nullptr) HALOPS_TRY(get(CL_MEM_OFFSET, buffer.origin));
    if (buffer.allocation == nullptr) buffer.allocation = memory;
    if ((buffer.flags & CL_MEM_USE_HOST_PTR) != 0) HALOPS_TRY(get(CL_MEM_HOST_PTR, buffer.host_address));
    return buffer;
}

Result<Placement> place(std::string_view role, const Footprint& array, const Tensor& tensor, cl_context context,
                        Access access) {
    HALOPS_LET(buffer, inspect(role, tensor.memory, context));
    if (access != Access::write && (buffer.flags & CL_MEM_WRITE_ONLY) != 0)
        return invalid(role, ": its cl_mem is CL_MEM_WRITE_ONLY");
    if (access != Access::read && (buffer.flags & CL_MEM_READ_ONLY) != 0)
        return invalid(role, ": its cl_mem is CL_MEM_READ_ONLY");

    const size_t element = size_of(array.type);
    const auto bytes = static_cast<size_t>(array.bytes());
    if (bytes > buffer.bytes || tensor.offset > (buffer.bytes - bytes) / element) {
        return invalid(role, ": ", bytes, " bytes at element offset ", tensor.offset, " do not fit its buffer of ",
                       buffer.bytes, " bytes");
    }
    const size_t start = tensor.offset * element;
    if (const auto end = static_cast<int64_t>(start + bytes); end >= kByteLimit)
        return check_size(concat(role, " with its offset"), end);

    const size_t alignment = std::max<size_t>(element, array.alignment_bytes);
    if (start % alignment != 0) {
        return invalid(role, ": its offset, ", start, " bytes, is not a multiple of its view's alignment, ", alignment,
                       "; set alignment_bytes to 1 to allow any offset");
    }
    if (buffer.host_address % alignment != 0) {
        return invalid(role, ": its CL_MEM_USE_HOST_PTR memory is not aligned to ", alignment,
                       " bytes, as its view promised");
    }
    return Placement{&array, buffer.allocation, static_cast<int64_t>(buffer.origin + start)};
}

}  // namespace halops::detail
