#pragma once

#include "schedules/parameters.h"

namespace halops::schedules {

struct FcWeightsStages {
    Halide::Var o{"o"}, low{"low"}, high{"high"}, n{"n"};
    Halide::Func source{"source"};  // The input, with zeros past its ends.
    Halide::Func output;
};

void fc_weights(FcWeightsStages& stages, const Buffers& buffers, const Parameters& parameters);

}  // namespace halops::schedules
