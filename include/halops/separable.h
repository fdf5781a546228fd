// A depthwise convolution and the 1x1 convolution after it, as one operator.
#pragma once

#include "halops/convolution.h"

namespace halops {

/// The window is the depthwise stage's, and `post_ops` follow the 1x1 stage. `has_bias` and `weight_order` cover both
/// stages. The type is f32 or f16.
struct SeparableConv2dDesc : ConvolutionDesc {
    int64_t out_channels = 0;
    int64_t multiplier = 1;
    std::vector<PostOp> mid_ops = {};  ///< Up to four activations, between the stages.
};

/// One launch where that is faster, and otherwise two, with the tensor between them in the caller's workspace: see
/// `Operator::workspace_bytes`. The schedule `two_launches` takes every legal problem.
class HALOPS_API SeparableConv2d : public Operator {
public:
    using Operator::Operator;

    /// Whether the description is legal. Needs no device.
    static Status validate(const SeparableConv2dDesc& desc);
    /// The output's shape and view, or what `validate` would say.
    static Result<TensorDesc> output_desc(const SeparableConv2dDesc& desc);
    /// Selects a schedule, compiles it, and enqueues the packing of both stages' weights on `queue`.
    static Result<SeparableConv2d> create(const Context& context, cl_command_queue queue,
                                          const SeparableConv2dDesc& desc, const Weights& weights,
                                          const Options& options = {});
};

}  // namespace halops
