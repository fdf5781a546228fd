#include "schedules/parameters.h"

namespace halops::schedules {

using namespace Halide;

namespace {

void constrain_aligned(OutputImageParam buffer, int lanes) {
    constrain_origin(buffer);
    buffer.dim(0).set_stride(1).set_extent(buffer.dim(0).extent() / lanes * lanes);
    for (int axis = 1; axis < buffer.dimensions(); ++axis) {
        buffer.dim(axis).set_stride(buffer.dim(axis).stride() / lanes * lanes);
    }
}

void constrain_tensor(OutputImageParam tensor, Layout layout, int lanes) {
    if (layout == Layout::nhwc) return constrain_aligned(tensor, lanes);
    constrain_origin(tensor);
    tensor.dim(1).set_stride(1);
}

}  // namespace

void constrain_origin(OutputImageParam buffer) {
    buffer.dim(0).set_stride(Expr());
    for (int axis = 0; axis < buffer.dimensions(); ++axis) buffer.dim(axis).set_min(0);
}

void constrain(const Buffers& buffers, const Parameters& parameters, int lanes) {
    const Tile tile = parameters.tile();
    const int output_lanes = tile.aligned_output ? lanes : 1;
    constrain_tensor(buffers.input, parameters.layout, tile.aligned_input ? lanes : 1);
    constrain_tensor(buffers.output, parameters.layout, output_lanes);
    if (parameters.storage.value() == WeightStorage::texture)
        OutputImageParam(buffers.packed.at(0)).store_in(MemoryType::GPUTexture);
    for (const OutputImageParam& packed : buffers.packed) constrain_aligned(packed, lanes);
    for (const OutputImageParam& operand : buffers.aligned_operands) constrain_aligned(operand, output_lanes);
    for (const OutputImageParam& operand : buffers.strided_operands) constrain_origin(operand);
}

void spread_lanes(Stage stage, const VarOrRVar& lane, bool as_vector) {
    if (as_vector) {
        stage.vectorize(lane);
    } else {
        stage.unroll(lane);
    }
}

}  // namespace halops::schedules
