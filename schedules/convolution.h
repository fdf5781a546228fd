#pragma once

#include "schedules/parameters.h"

namespace halops::schedules {

struct ConvolutionStages {
    Halide::Var lane{"lane"}, quad{"quad"}, pixel{"pixel"}, group{"group"};
    Halide::Var term_lane{"term_lane"}, term_quad{"term_quad"};
    Halide::RDom term;              // (lane, quad) of a sum's terms: a whole number of the schedule's steps.
    Halide::RDom element;           // (lane, quad, pixel, group) of the outputs.
    Halide::Func patch{"patch"};    // (term_lane, term_quad, pixel, group)
    Halide::Func filter{"filter"};  // (lane, quad, term_lane, term_quad, group)
    Halide::Func sum{"sum"};        // (lane, quad, pixel, group)
    Halide::Func result{"result"};  // After the bias and post-ops, in the stored type.
    Halide::Func output;            // Its update scatters `result` over `element`.
};

// How many steps make a block of a long sum: at most 256 terms. Zero if the sum needs no blocks.
int steps_per_block(const Parameters& parameters);

// Returns the loop in which a work item makes one quad of `patch` for one patch of pixels.
Halide::LoopLevel convolution(ConvolutionStages& stages, const Buffers& buffers, const Parameters& parameters);

}  // namespace halops::schedules
