#include "runtime/base/floats.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>

namespace halops::detail {

std::optional<float> to_float(std::string_view text) {
    float number = 0;
    const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;

    // Older releases of fast_float round what is out of range to zero or infinity, and report nothing.
    const bool has_nonzero_digit = text.find_first_of("123456789") < text.find_first_of("eE");
    if (has_nonzero_digit && (number == 0 || std::isinf(number))) return std::nullopt;
    return number;
}

uint16_t to_half_bits(float value) {
    const int sign = std::signbit(value) ? 0x8000 : 0;
    if (std::isnan(value)) return 0x7e00;
    if (std::abs(value) >= 65520) return sign | 0x7c00;
    // The leading bit, or the carry of a rounding, adds one to the exponent's field.
    const int exponent = std::max(std::ilogb(value), -14);
    return sign |
           (((exponent + 14) << 10) + static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), 10 - exponent))));
}

float from_half_bits(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float special = fraction == 0 ? INFINITY : NAN;
    const float magnitude = static_cast<float>(fraction + (exponent > 0 ? 1024 : 0)) * 0x1p-25F *
                            static_cast<float>(1U << std::max(exponent, 1));
    return std::copysign(exponent == 31 ? special : magnitude, (bits & 0x8000) != 0 ? -1.0F : 1.0F);
}

}  // namespace halops::detail
