// Which OpenCL library halops calls. It links none, so that an app starts on a phone that has none.
#pragma once

#include <string>

#include "halops/status.h"

namespace halops {

/// Loads the OpenCL library at `path`, which is anything that `dlopen` takes. With no path, it takes the OpenCL that
/// the process already has, or else looks in the usual places; the first call that needs OpenCL does that by itself.
/// A failure is `no_device`, lists what was tried, and may be retried. A success holds for the life of the process, so
/// naming another library afterwards is `invalid_argument`. Any thread may call it.
HALOPS_API Status load_opencl(const std::string& path = {});

}  // namespace halops
