// The checks on the memory that a caller binds: its context, its size, and what it shares with the output.
#pragma once

#include <string_view>

#include "halops/tensor.h"

namespace halops::detail {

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
