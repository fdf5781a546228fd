// Separable convolution: how it runs.
//
// The 1x1 stage runs as any direct convolution does. Where one of its work items would read four channels of a patch of
// pixels, it filters them instead, so the tensor between the stages exists only a step at a time: in local memory, or
// in registers. Every block of output channels repeats that filtering, which is why fusion pays on thin layers.
#include "schedules/separable.h"

namespace halops::schedules {

void separable(DepthwiseStages& first, ConvolutionStages& second, const Buffers& buffers,
               const Parameters& parameters) {
    Tile patch = parameters.tile();
    patch.channels = 4;
    patch.columns = patch.patch_columns;
    patch.rows = patch.patch_rows;
    sum_windows_in_registers(first, convolution(second, buffers, parameters), patch);
    first.sum.bound_extent(first.n, 1);
}

}  // namespace halops::schedules
