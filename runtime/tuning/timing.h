// The time of each launch, from the driver's profiling events. halops/timing.h has the loop for wall time.
#pragma once

#include "runtime/opencl/open_device.h"

namespace halops::detail {

// `enqueue` puts one run on the queue, and adds an event for each of its launches.
Result<std::vector<double>> profile_launches(
    const OpenDevice& device, const std::function<Status(cl_command_queue, std::vector<cl_event>&)>& enqueue);

}  // namespace halops::detail
