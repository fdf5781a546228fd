// The sum that every convolution shares.
#pragma once

#include "tools/reference/expected.h"

namespace halops::tools::reference {

struct Filter {
    int64_t groups, out_channels;
    const HostArray &weights, &bias, &scales;  // The last two are read only if the description has them.
};

// `input` is dense, in the description's layout. In 8-bit the sums are requantized.
Expected convolve(const ConvolutionDesc& desc, std::vector<double> input, const Filter& filter);

}  // namespace halops::tools::reference
