#pragma once

#include "schedules/convolution.h"
#include "schedules/depthwise.h"

namespace halops::schedules {

void separable(DepthwiseStages& first, ConvolutionStages& second, const Buffers& buffers, const Parameters& parameters);

}  // namespace halops::schedules
