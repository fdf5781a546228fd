// The rules for tensors and their views.
#pragma once

#include <initializer_list>
#include <string>

#include "halops/device.h"
#include "halops/tensor.h"
#include "runtime/aot/recording.h"

namespace halops::detail {

// Every array, with its offset, stays under this, so that kernels can index with 32 bits.
constexpr int64_t kByteLimit = int64_t{1} << 31;

// The product of non-negative numbers, or INT64_MAX if it overflows.
int64_t saturating_product(std::initializer_list<int64_t> factors);

constexpr int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}
constexpr int64_t round_up(int64_t a, int64_t b) {
    return divide_up(a, b) * b;
}

std::string to_string(const Dims& dims);
const char* to_string(Layout layout);

// `role` is the array's name in messages.
Status check_range(const std::string& role, int64_t value, int64_t least, int64_t most);
template <class Enumeration>
Status check_enumerator(const std::string& role, Enumeration value, Enumeration last) {
    return check_range(role, static_cast<int>(value), 0, static_cast<int>(last));
}
Status check_float(DataType type);
Status check_size(const std::string& role, int64_t bytes);
Status check_fits_device(const std::string& role, uint64_t bytes, const DeviceInfo& device);
Status validate_tensor(const std::string& role, const TensorDesc& desc);

// Whether every run of `lanes` channels that starts at a multiple of `lanes` is one aligned vector in memory.
bool is_aligned(const TensorDesc& desc, int lanes);

// The axes as the generators index them: channel, x, y, batch.
std::vector<Axis> axes(const TensorDesc& desc);

}  // namespace halops::detail
