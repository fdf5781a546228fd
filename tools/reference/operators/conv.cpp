// Each output channel sums over the input channels of its group.
#include "tools/reference/convolve.h"

namespace halops::tools::reference {

template <>
Expected expect(const Conv2dDesc& desc, const Sample& sample) {
    return convolve(desc, sample.input.values(),
                    {desc.groups, desc.out_channels, sample.weights, sample.bias, sample.scales});
}

}  // namespace halops::tools::reference
