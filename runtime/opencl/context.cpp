#include "runtime/opencl/context_state.h"
#include "runtime/tuning/tuning_file.h"

// Written by the build, from schedules/variants.cmake.
std::vector<halops::Variant> halops_builtin_variants();

namespace halops {

using namespace detail;

std::vector<Variant> builtin_variants() {
    return halops_builtin_variants();
}

Result<Context> Context::create(const ContextOptions& options) {
    HALOPS_LET(devices, list_devices());
    const size_t index = options.device.value_or(default_device(devices));
    if (index >= devices.size()) {
        return Status(StatusCode::no_device, concat("device: ", index, " is not one of 0 to ", devices.size() - 1));
    }
    HALOPS_LET(context, HALOPS_MAKE(clCreateContext, nullptr, 1, &devices[index].id, nullptr, nullptr));
    return adopt(context.get(), devices[index].id, options);
}

Result<Context> Context::adopt(cl_context context, cl_device_id device, const ContextOptions& options) {
    if (context == nullptr || device == nullptr) return invalid("adopt: the context and the device must not be null");
    HALOPS_LET(info, describe_device(device));
    HALOPS_LET(queue, HALOPS_MAKE(clCreateCommandQueue, context, device, 0));
    HALOPS_CL(clRetainContext, context);

    auto state = std::make_shared<ContextState>();
    state->context = own(context);
    state->queue = queue;
    state->device = info;
    state->variants = builtin_variants();
    state->on_log = options.log;
    HALOPS_TRY(load_tuning(options, *state));
    return Context(state);
}

const DeviceInfo& Context::device() const {
    return state_->device;
}

cl_context Context::handle() const {
    return state_->context.get();
}

cl_command_queue Context::queue() const {
    return state_->queue.get();
}

}  // namespace halops
