// The matrix product of pixels by weights, which direct and separable convolution share.
#pragma once

#include "generators/filter.h"
#include "generators/pixel_order.h"
#include "generators/terms.h"
#include "schedules/convolution/convolution.h"

namespace halops::generators {

// Given the stage `patch`, defines the rest, and the launch over them.
void multiply_patches(Kernel& kernel, schedules::ConvolutionStages& stages, const Filter& filter, const Terms& terms,
                      const PixelOrder& pixels, const Expr& groups);

}  // namespace halops::generators
