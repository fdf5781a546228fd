// The checks on memory that a caller hands in: its context, its flags and its size.
#pragma once

#include <string_view>

#include "runtime/base/footprint.h"

namespace halops::detail {

struct BufferInfo {
    cl_mem allocation = nullptr;  // Its parent, if it is a sub-buffer.
    size_t origin = 0;            // In that allocation, in bytes.
    size_t bytes = 0;
    cl_mem_flags flags = 0;
    uintptr_t host_address = 0;  // Under CL_MEM_USE_HOST_PTR, where a driver may use the caller's memory as it lies.
};

// Fails unless `memory` is a buffer of this context.
Result<BufferInfo> inspect(std::string_view role, cl_mem memory, cl_context context);

enum class Access { read, write, both };

// Fails unless the array fits there, and is aligned as it promised.
Result<Placement> place(std::string_view role, const Footprint& array, const Tensor& tensor, cl_context context,
                        Access access);

}  // namespace halops::detail
