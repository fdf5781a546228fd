#pragma once

#include "schedules/depthwise.h"

namespace halops::schedules {

// Throws, with the rule that the parameters break.
void check_stack(const Parameters& parameters);

// Deals the output's patches out to work items. Returns the loop in which one item runs.
Halide::LoopLevel in_stacks(DepthwiseStages& stages, const Tile& tile);

}  // namespace halops::schedules
