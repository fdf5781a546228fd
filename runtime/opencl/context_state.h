// What a Context holds.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "halops/context.h"
#include "halops/variant.h"
#include "runtime/opencl/programs.h"

namespace halops::detail {

constexpr uint32_t kNvidia = 0x10de;  // As a vendor id.

struct ContextState {
    static const std::shared_ptr<ContextState>& of(const Context& context) { return context.state_; }

    // PoCL crashes if the process exits while it prepares a queued launch, such as the packing that `create` leaves.
    ~ContextState() {
        if (queue) clFinish(queue.get());
    }

    Log log;
    // By problem string, `view_lanes`, and whether specialized.
    std::map<std::tuple<std::string, std::optional<std::pair<int, int>>, bool>, std::string> tuned;
    Owned<cl_context> context;
    Owned<cl_command_queue> queue;
    DeviceInfo device;
    std::vector<Variant> variants;
    std::mutex packing;                // Held on NVIDIA, to enqueue or flush the packing of weights.
    std::optional<Programs> programs;  // Set last, and released first.
};

Result<DeviceInfo> describe_device(cl_device_id id);

}  // namespace halops::detail
