#include "runtime/operators/sampling.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "contract/walk.h"

namespace halops::detail {
namespace {

// From a size, each place is one division of exact numbers, so an output that lies on a pixel, or halfway between two,
// is found to. A scale such as 1/3 comes rounded; to pick a pixel its quotient is rounded to f32 too, which undoes
// that.
double source_of(const SampledAxis& axis, int64_t output, bool blends) {
    const auto x = static_cast<double>(output), in = static_cast<double>(axis.input),
               out = static_cast<double>(axis.output);
    const auto unscaled = [&](double length) {
        const double quotient = axis.scale ? length / *axis.scale : length * in / out;
        return axis.scale && !blends && quotient < 0x1p22 ? static_cast<float>(quotient) : quotient;
    };
    switch (axis.coordinates) {
        case Coordinates::align_corners: return axis.output > 1 ? x * (in - 1) / (out - 1) : 0;
        case Coordinates::asymmetric: return unscaled(x);
        case Coordinates::tf_half_pixel_for_nn: return unscaled(x + 0.5);
        case Coordinates::pytorch_half_pixel:
            if (axis.output == 1) return 0;
            break;
        case Coordinates::half_pixel: break;
    }
    return unscaled(x + 0.5) - 0.5;
}

double nearest_to(double source, NearestRounding rounding) {
    if (rounding == NearestRounding::round_prefer_floor) return std::ceil(source - 0.5);
    if (rounding == NearestRounding::round_prefer_ceil) return std::floor(source + 0.5);
    return rounding == NearestRounding::floor ? std::floor(source) : std::ceil(source);
}

// An output that lies on a pixel takes half of it twice: a weight of zero would make NaN of a neighbour's Inf.
std::vector<uint8_t> sampling_table(const SampledAxis& axis, bool blends) {
    std::vector<uint8_t> table(contract::sampling_rows * axis.output * 4);
    for (int64_t output = 0; output < axis.output; ++output) {
        const double source = std::clamp(source_of(axis, output, blends), 0.0, static_cast<double>(axis.input - 1));
        const double nearest = nearest_to(source, axis.nearest);
        const auto weight = static_cast<float>(source - std::floor(source));
        const bool is_between = blends && weight > 0 && weight < 1;
        const auto put = [&](contract::Sampling row, auto value) {
            std::memcpy(&table[(row * axis.output + output) * 4], &value, 4);
        };
        const auto in_array = [&](double pixel) {
            return static_cast<int32_t>(axis.first + static_cast<int64_t>(pixel) * axis.step);
        };
        const double first = is_between ? std::floor(source) : blends ? std::round(source) : nearest;
        put(contract::first_source, in_array(first));
        put(contract::second_source, in_array(is_between ? first + 1 : first));
        put(contract::second_weight, is_between ? weight : 0.5F);
    }
    return table;
}

}  // namespace

Result<int> bind_sampling(Planner& planner, Interpolation interpolation, const SampledAxis& rows,
                          const SampledAxis& columns, Bindings& bindings) {
    const auto keeps_pixels = [](const SampledAxis& axis) {
        return axis.input == axis.output && axis.scale.value_or(1) == 1 &&
               axis.coordinates != Coordinates::tf_half_pixel_for_nn;
    };
    const bool blends = interpolation == Interpolation::bilinear && !(keeps_pixels(rows) && keeps_pixels(columns));
    bindings.set("fixed_blends", blends);
    for (const auto& [name, axis] : {std::pair{"rows", rows}, std::pair{"columns", columns}}) {
        const auto fill = [axis = axis, blends](const Array&) { return sampling_table(axis, blends); };
        HALOPS_TRY(check_size(concat("the table of the output's ", name), contract::sampling_rows * axis.output * 4));
        HALOPS_LET(table, planner.constant(contract::sampling_rows * axis.output * 4, fill));
        bindings.arrays[name] = {table, {}, Sharing::constant};
    }
    return blends ? 4 : 1;
}

}  // namespace halops::detail
