// The parts of squeeze-and-excite that another operator needs, in order to take the means in a launch of its own.
#pragma once

#include "runtime/operators/convolution/filter.h"

namespace halops::detail {

// The attributes of its task.
struct Gated {
    SqueezeExciteDesc desc;
    Task mean, first, second;
};

// Scratch for so many shares of the first layer's sums to each image. generators/squeeze_excite.cpp says what they are.
Result<BoundArray> make_shares(Planner& planner, const Task& gating, int64_t count);

// The launch that makes gates of the shares, and scales `image` into the planner's output. `gating` has no tail.
Status launch_excite(Planner& planner, const Task& gating, Place image, const BoundArray& shares,
                     const FilterArrays& first, const FilterArrays& second);

}  // namespace halops::detail
