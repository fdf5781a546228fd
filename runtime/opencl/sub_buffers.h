// Makes sub-buffers that may overlap, and may still be let go of in any order.
#pragma once

#include "halops/device.h"
#include "runtime/opencl/handles.h"

namespace halops::detail {

// NVIDIA's driver crashes if a sub-buffer is released before a later one that overlaps it. So there an allocation's
// sub-buffers all stay until the last of them is let go of, whichever networks made them, and then go newest first.
Result<Owned<cl_mem>> make_sub_buffer(const DeviceInfo& device, cl_mem allocation, const cl_buffer_region& region);

}  // namespace halops::detail
