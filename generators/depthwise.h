// Depthwise convolution's sum, which the separable operator shares.
#pragma once

#include "generators/filter.h"
#include "generators/window.h"
#include "schedules/depthwise.h"

namespace halops::generators {

// The input channel that an output channel reads.
Expr channel_under(Kernel& kernel, const Tensor& input, const Expr& output_channel);

// Given the stage `source`, defines those up to the sum, and returns that.
Expr sum_over_window(schedules::DepthwiseStages& stages, const Window& window, const Arithmetic& arithmetic,
                     const PackedFilter& packed);

}  // namespace halops::generators
