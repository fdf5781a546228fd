// The checks on the memory that a caller binds: its context, its size, and what it shares with the output.
#pragma once

#include <string_view>

#include "halops/tensor.h"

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

// Where a tensor lies. A sub-buffer counts as part of its parent.
struct Placement {
    const TensorDesc* desc = nullptr;
    cl_mem allocation = nullptr;
    int64_t first_element = 0;
};

enum class Access { read, write };

Result<Placement> place(std::string_view role, const TensorDesc& desc, const Tensor& tensor, cl_context context,
                        Access access);

// For tensors of one element size.
bool are_identical(const Placement& a, const Placement& b);
bool share_an_element(const Placement& a, const Placement& b);

}  // namespace halops::detail
