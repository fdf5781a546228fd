// 8-bit convolutions on the host: their rules, and the fixed-point form of their scales.
#pragma once

#include "runtime/operators/convolution/filter.h"

namespace halops::detail {

Status validate_quantization(const Filter& filter);

// Adds the table of contract/requantization_table.h to the program, and binds it with the zero points.
Status bind_quantization(Planner& planner, const Filter& filter, int64_t group_columns, Bindings& bindings);

}  // namespace halops::detail
