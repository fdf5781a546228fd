#pragma once

#include "schedules/parameters.h"

namespace halops::schedules {

struct DepthwiseStages {
    Halide::Var c{"c"}, x{"x"}, y{"y"}, n{"n"};
    Halide::RDom tap;
    Halide::Func source{"source"};      // The padded input, by output channel.
    Halide::Func filter{"tap_weight"};  // (c, tap x, tap y)
    Halide::Func sum{"window_sum"};
    Halide::Func result{"filtered"};  // After the post-ops.
};

// Has a work item compute a tile of sums in its registers, each time that it reaches `level`.
void sum_windows_in_registers(DepthwiseStages& stages, const Halide::LoopLevel& level, const Tile& tile);

void depthwise(DepthwiseStages& stages, Halide::Func output, const Buffers& buffers, const Parameters& parameters);

}  // namespace halops::schedules
