#pragma once

#include "generators/generator.h"

namespace halops::generators {

// Defines and schedules a direct convolution whose tile says `patch`.
void convolve_patches(Kernel& kernel, const Parameters& parameters);

}  // namespace halops::generators
