#pragma once

#include "schedules/elementwise.h"

namespace halops::schedules {

// Checks the parameters, and returns the channels of a vector.
int pooling_lanes(const Parameters& parameters);

// `reductions` each run over the window, and have the output's indices.
void pooling(compiler::Kernel& kernel, const std::vector<Halide::Func>& reductions, const Parameters& parameters);
// For a fixed window. `stages` have no reductions, and their indices are in the output's order.
void pooling_in_tiles(compiler::Kernel& kernel, const std::vector<Halide::Func>& stages, const Parameters& parameters);

}  // namespace halops::schedules
