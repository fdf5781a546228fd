#include "runtime/opencl/open_device.h"

namespace halops::detail {

Status OpenDevice::check_queue(cl_command_queue queue) const {
    if (queue == nullptr) return invalid("queue: it is null");
    cl_context context = nullptr;
    cl_device_id device = nullptr;
    HALOPS_TRY(HALOPS_QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, context));
    HALOPS_TRY(HALOPS_QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, device));
    if (context != context_.get()) return invalid("queue: it belongs to another OpenCL context");
    if (device != info_.id) return invalid("queue: it is for another device than ", info_.name);
    return {};
}

// Once a flush has overlapped another thread's use of the queue, NVIDIA's driver takes about 3 us more for every later
// launch. Other drivers get no lock, as a flush may wait for events there, or call the app back.
std::unique_lock<std::mutex> OpenDevice::take_turn() {
    return info_.vendor_id == kNvidia ? std::unique_lock(packing_) : std::unique_lock<std::mutex>();
}

}  // namespace halops::detail
