#pragma once

#include "schedules/parameters.h"

namespace halops::schedules {

// `reductions` each run over the window, and have the output's indices.
void pooling(const std::vector<Halide::Func>& reductions, Halide::Func output, const Buffers& buffers,
             const Parameters& parameters);

}  // namespace halops::schedules
