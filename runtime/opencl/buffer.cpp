#include "halops/buffer.h"

#include "runtime/opencl/handles.h"
#include "runtime/operators/tensors.h"

namespace halops {

using namespace detail;

namespace {

Status check_transfer(const char* step, const void* data, size_t bytes, size_t capacity) {
    if (bytes == 0 || bytes > capacity)
        return invalid(step, ": ", bytes, " bytes is not between 1 and the buffer's ", capacity);
    if (data == nullptr) return invalid(step, ": the host pointer is null");
    return {};
}

}  // namespace

Result<Buffer> Buffer::create(const Context& context, size_t bytes) {
    if (bytes == 0) return invalid("buffer: 0 bytes is less than 1");
    HALOPS_TRY(check_fits_device("buffer", bytes, context.device()));
    HALOPS_LET(memory, HALOPS_MAKE(clCreateBuffer, context.handle(), CL_MEM_READ_WRITE, bytes, nullptr));
    Buffer buffer;
    buffer.memory_ = memory;
    buffer.bytes_ = bytes;
    return buffer;
}

Result<Buffer> Buffer::create(const Context& context, const TensorDesc& desc) {
    HALOPS_TRY(validate_tensor("buffer", desc));
    return create(context, desc.bytes());
}

Status Buffer::upload(cl_command_queue queue, const void* data, size_t bytes) const {
    HALOPS_TRY(check_transfer("upload", data, bytes, bytes_));
    HALOPS_CL(clEnqueueWriteBuffer, queue, handle(), CL_TRUE, 0, bytes, data, 0, nullptr, nullptr);
    return {};
}

Status Buffer::download(cl_command_queue queue, void* data, size_t bytes) const {
    HALOPS_TRY(check_transfer("download", data, bytes, bytes_));
    HALOPS_CL(clEnqueueReadBuffer, queue, handle(), CL_TRUE, 0, bytes, data, 0, nullptr, nullptr);
    return {};
}

}  // namespace halops
