#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace halops::detail {

// What `std::from_chars` makes of the whole text. libc++ has that for floats only from LLVM 20.
std::optional<float> to_float(std::string_view text);

// The bits of the nearest f16; a tie goes to the even one.
uint16_t to_half_bits(float value);
float from_half_bits(uint16_t bits);

}  // namespace halops::detail
