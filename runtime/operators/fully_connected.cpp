// The rules of fully-connected weight conversion. A matrix is treated as a tensor whose channels are the layer's
// outputs and whose rows and columns are the two digits of a feature's number; converting swaps those two axes.
#include "runtime/errors.h"
#include "runtime/operators/job.h"
#include "runtime/operators/tensors.h"

namespace halops::detail {
namespace {

Result<TensorDesc> as_tensor(const char* role, const ConvertFullyConnectedWeightsDesc& desc, const MatrixView& view,
                             int64_t high, int64_t low) {
    const bool ko = desc.order == MatrixOrder::ko;
    TensorDesc tensor{
        desc.type, ko ? Layout::nhwc : Layout::nchw, {1, high, low, desc.outputs}, {{}, view.alignment_bytes}};
    HALOPS_TRY(validate_tensor(role, tensor));
    if (view.row_stride == 0) return tensor;

    HALOPS_TRY(check_range(concat(role, " row_stride"), view.row_stride, ko ? desc.outputs : high * low, kByteLimit));
    tensor.view.strides = ko ? Dims{0, low * view.row_stride, view.row_stride, 1} : Dims{0, low, 1, view.row_stride};
    HALOPS_TRY(validate_tensor(role, tensor));
    return tensor;
}

}  // namespace

Result<Job> make_job(const ConvertFullyConnectedWeightsDesc& desc) {
    for (const auto& [name, extent] : {std::pair{"c", desc.channels}, std::pair{"h", desc.height},
                                       std::pair{"w", desc.width}, std::pair{"out", desc.outputs}}) {
        HALOPS_TRY(check_range(name, extent, 1, kByteLimit));
    }
    HALOPS_TRY(check_enumerator("trained", desc.trained, Layout::nchw));
    HALOPS_TRY(check_enumerator("order", desc.order, MatrixOrder::ok));
    const int64_t positions = desc.height * desc.width;
    const int64_t high = desc.trained == Layout::nchw ? desc.channels : positions;
    const int64_t low = desc.trained == Layout::nchw ? positions : desc.channels;
    HALOPS_LET(input, as_tensor("input", desc, desc.input_view, high, low));
    HALOPS_LET(output, as_tensor("output", desc, desc.output_view, low, high));
    Job job;
    job.family = Family::fc_weights;
    job.input = input;
    job.output = output;
    return job;
}

}  // namespace halops::detail
