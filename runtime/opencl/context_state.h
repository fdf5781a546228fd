// What a Context holds.
#pragma once

#include <map>
#include <vector>

#include "halops/context.h"
#include "halops/variant.h"
#include "runtime/opencl/programs.h"

namespace halops::detail {

struct ContextState {
    static const std::shared_ptr<ContextState>& of(const Context& context) { return context.state_; }

    void log(LogLevel level, const std::string& message) const {
        if (on_log) on_log(level, message);
    }

    std::function<void(LogLevel, const std::string&)> on_log;
    std::map<std::pair<std::string, bool>, std::string> tuned;  // By problem string, and whether specialized.
    Owned<cl_context> context;
    Owned<cl_command_queue> queue;
    DeviceInfo device;
    std::vector<Variant> variants;
    Programs programs;
};

Result<DeviceInfo> describe_device(cl_device_id id);

}  // namespace halops::detail
