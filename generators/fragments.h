// The convolution's matrix product, written as the products of fragments that a matrix unit takes.
#pragma once

#include "generators/product.h"
#include "schedules/convolution/matrix_units.h"

namespace halops::generators {

// Defines the stages, and the launch over them.
void multiply_fragments(Kernel& kernel, schedules::MatrixStages& stages, const Product& product,
                        const Parameters& parameters);

}  // namespace halops::generators
