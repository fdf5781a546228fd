// A recorded launch, compiled and ready to be enqueued any number of times.
#pragma once

#include <mutex>

#include "runtime/aot/kernel_text.h"
#include "runtime/opencl/context_state.h"

namespace halops::detail {

class Tensors {
public:
    Tensor& operator[](Slot slot) { return tensors_[static_cast<size_t>(slot)]; }
    const Tensor& operator[](Slot slot) const { return tensors_[static_cast<size_t>(slot)]; }

private:
    std::array<Tensor, kSlots> tensors_;
};

class Launch {
public:
    // Fails as `unsupported` if the compiled kernel does not fit the device.
    static Result<std::shared_ptr<Launch>> create(ContextState& context, const Variant& variant,
                                                  const Bindings& bindings, const KernelOptions& options);

    Status enqueue(cl_command_queue queue, const Tensors& tensors, const std::vector<cl_event>& wait_for,
                   cl_event* done);

    const std::string& source() const { return program_->source; }

private:
    std::shared_ptr<const Program> program_;
    std::array<size_t, 3> global_size_{};
    std::array<size_t, 3> group_size_{};
    std::vector<Slot> slots_;
    std::mutex mutex_;  // A kernel's arguments are shared until it is enqueued.
    Owned<cl_kernel> kernel_;
};

}  // namespace halops::detail
