// Softmax, and layer, group and instance norm, as ONNX defines them. docs/operators/reduce.md has the formulas.
#pragma once

#include "halops/post_op.h"
#include "halops/reduce.h"

namespace halops {

enum class NormalizeKind { softmax, log_softmax, layer, group, instance };

struct NormalizeDesc {
    TensorDesc input = {};  ///< f32 or f16. The output has its type, layout and shape.
    View output_view = {};
    NormalizeKind kind = NormalizeKind::softmax;
    /// What a softmax or a layer norm works over. Group and instance norm keep the default, and have axes of their own.
    Axes axes = Axes::channels();
    int64_t groups = 1;     ///< For a group norm. It divides the channels.
    float epsilon = 1e-5F;  ///< For the norms: it is added to the variance.
    /// For the norms: `Weights::weights` multiplies the result, and `Weights::bias` is then added. Each has a value for
    /// each channel, or in a layer norm for each element of its axes, in the layout's order.
    bool has_scale = false;
    bool has_bias = false;
    std::vector<PostOp> post_ops = {};  ///< Without operands.
};

/// It cannot run in place. Under `Options::allow_workspace`, a few long rows are spread over the whole device.
class HALOPS_API Normalize : public Operator {
public:
    using Operator::Operator;

    /// Whether the description is legal. Needs no device.
    static Status validate(const NormalizeDesc& desc);
    static Result<TensorDesc> output_desc(const NormalizeDesc& desc);
    /// Selects a schedule, compiles it, and enqueues the packing of the scale and the bias on `queue`.
    static Result<Normalize> create(const Context& context, cl_command_queue queue, const NormalizeDesc& desc,
                                    const Weights& weights = {}, const Options& options = {});
};

}  // namespace halops
