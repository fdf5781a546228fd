// Squeeze-and-excite: each channel of an image is scaled by a gate, which two small layers make from all channels'
// means.
#pragma once

#include "halops/convolution.h"

namespace halops {

/// `gate = gate_ops(second(mid_ops(first(mean over h and w))))`, and the output is `post_ops(input * gate)`. The two
/// layers are 1x1 convolutions. The type is f32 or f16.
struct SqueezeExciteDesc {
    TensorDesc input = {};
    View output_view = {};
    int64_t squeezed_channels = 0;  ///< Between the two layers.
    bool has_bias = true;           ///< It and `weight_order` cover both layers.
    WeightOrder weight_order = WeightOrder::oihw;
    std::vector<PostOp> mid_ops = {};   ///< Up to four activations, after the first layer.
    std::vector<PostOp> gate_ops = {};  ///< Likewise after the second, such as a sigmoid.
    /// The product counts as a step with an operand, so this has up to three, and one operand.
    std::vector<PostOp> post_ops = {};
};

/// Two launches where that is faster, and otherwise four. Both need the caller's workspace: see
/// `Operator::workspace_bytes`. The schedule `four_launches` takes every legal problem.
class HALOPS_API SqueezeExcite : public Operator {
public:
    using Operator::Operator;

    /// Whether the description is legal. Needs no device.
    static Status validate(const SqueezeExciteDesc& desc);
    /// The output's shape and view, or what `validate` would say.
    static Result<TensorDesc> output_desc(const SqueezeExciteDesc& desc);
    /// Selects a schedule, compiles it, and enqueues the packing of the weights on `queue`. The second layer's are
    /// `Weights::pointwise_weights` and `pointwise_bias`.
    static Result<SqueezeExcite> create(const Context& context, cl_command_queue queue, const SqueezeExciteDesc& desc,
                                        const Weights& weights, const Options& options = {});
};

}  // namespace halops
