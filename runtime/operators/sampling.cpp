#include "runtime/operators/sampling.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "contract/walk.h"

namespace halops::detail {
namespace {

// Each is one division of exact numbers, so an output that lies on a pixel, or halfway between two, is found to.
double source_of(const SampledAxis& axis, int64_t output) {
    const auto x = static_cast<double>(output), in = static_cast<double>(axis.input),
               out = static_cast<double>(axis.output);
    const double above = axis.scale ? 1 : in, below = axis.scale ? *axis.scale : out;
    const double length = axis.scale ? in * *axis.scale : out;
    switch (axis.coordinates) {
        case Coordinates::align_corners: return length > 1 ? x * (in - 1) / (length - 1) : 0;
        case Coordinates::asymmetric: return x * above / below;
        case Coordinates::tf_half_pixel_for_nn: return (x + 0.5) * above / below;
        case Coordinates::pytorch_half_pixel:
            if (axis.output == 1) return 0;
            break;
        case Coordinates::half_pixel: break;
    }
    return ((x + 0.5) * above - 0.5 * below) / below;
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
        const double source = std::clamp(source_of(axis, output), 0.0, static_cast<double>(axis.input - 1));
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
        HALOPS_LET(table, planner.constant(contract::sampling_rows * axis.output * 4, fill));
        bindings.arrays[name] = {table, {}, Sharing::constant};
    }
    return blends ? 4 : 1;
}

}  // namespace halops::detail
