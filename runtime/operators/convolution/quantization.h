// 8-bit convolutions on the host: their rules, and the fixed-point form of their scales.
#pragma once

#include "runtime/operators/convolution/filter.h"

namespace halops::detail {

Status validate_quantization(const Filter& filter);

// Whether all that follows the sums is to clamp them, which the bounds of their stored values can do.
bool has_only_clamps(const Task& task);

// For the cost model: the work of finishing one 8-bit output, if requantizing it alone counts as 1. It is 0 in floats.
double requantizing_work(const Task& task);

// The one zero point of the weights, were they signed.
int signed_weight_zero(const Filter& filter);
inline bool has_weight_zeros(const Filter& filter) {
    return is_8_bit(filter.input.type) && (filter.format.per_channel_zero_points || signed_weight_zero(filter) != 0);
}

// Adds the table of contract/requantization_table.h to the program, and binds it with the zero points.
Status bind_quantization(Planner& planner, const Filter& filter, int64_t group_columns, Bindings& bindings);

}  // namespace halops::detail
