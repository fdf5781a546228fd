// The tables of generators/sampling.h, which resize and image input share.
#pragma once

#include "runtime/operators/keys.h"
#include "runtime/selection/planner.h"

namespace halops::detail {

HALOPS_WORDS(Interpolation, "nearest", "bilinear")

// One axis of a resize.
struct SampledAxis {
    int64_t input, output;
    std::optional<float> scale = {};  // If the output's size was not what was given.
    Coordinates coordinates = Coordinates::half_pixel;
    NearestRounding nearest = NearestRounding::round_prefer_floor;
    // Pixel i of the input is `first + i * step` of the array.
    int64_t first = 0, step = 1;
};

// Adds the two tables to the program, and binds them. Returns how many sources an output has.
Result<int> bind_sampling(Planner& planner, Interpolation interpolation, const SampledAxis& rows,
                          const SampledAxis& columns, Bindings& bindings);

}  // namespace halops::detail
