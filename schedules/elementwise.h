#pragma once

#include "schedules/parameters.h"

namespace halops::schedules {

void packing(Halide::Func output, const Halide::ImageParam& input, const Parameters& parameters);

}  // namespace halops::schedules
