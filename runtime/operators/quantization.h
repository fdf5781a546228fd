// 8-bit convolutions on the host: their rules, and the fixed-point form of their scales.
#pragma once

#include "runtime/operators/job.h"

namespace halops::detail {

constexpr bool is_8_bit(DataType type) {
    return type == DataType::u8 || type == DataType::s8;
}

// The caller's weights and bias.
DataType weight_type(const Job& job);
inline DataType bias_type(const Job& job) {
    return is_8_bit(job.input.type) ? DataType::s32 : job.input.type;
}

Status validate_quantization(const Job& job);

// The table of generators/requantization_table.h, with an entry per packed column in each row. Checks the scales, too.
Result<std::vector<int32_t>> requantization_table(const Job& job, const Array& scales);

void bind_quantization(const Job& job, Bindings& bindings);

}  // namespace halops::detail
