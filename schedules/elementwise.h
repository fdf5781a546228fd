#pragma once

#include "schedules/parameters.h"

namespace halops::schedules {

// Gives each step of the loops over `output`'s (channel, x, y, batch) a work item, `thread` within its group, so that
// neighbouring items take neighbouring addresses.
void number_work_items(Halide::Func output, const Halide::Var& thread, const Parameters& parameters);

void elementwise(Halide::Func output, const Buffers& buffers, const Parameters& parameters);

void packing(Halide::Func output, const Halide::ImageParam& input, const Parameters& parameters);

}  // namespace halops::schedules
