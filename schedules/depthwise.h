#pragma once

#include "schedules/parameters.h"

namespace halops::schedules {

struct DepthwiseStages {
    Halide::Var c{"c"}, x{"x"}, y{"y"}, n{"n"};
    Halide::RDom tap;
    Halide::Func source{"source"};  // The padded input, by output channel.
    Halide::Func filter{"filter"};  // (c, tap x, tap y)
    Halide::Func sum{"sum"};
    Halide::Func result{"result"};  // After the post-ops, in the stored type.
    Halide::Func output;
};

void depthwise(DepthwiseStages& stages, const Buffers& buffers, const Parameters& parameters);

}  // namespace halops::schedules
