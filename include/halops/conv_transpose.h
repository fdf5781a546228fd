// Transposed convolution, as ONNX defines it. docs/operators/convolution.md has the formula.
#pragma once

#include "halops/convolution.h"

namespace halops {

/// The axes of the caller's weights, slowest first. The first channel axis of `iohw` and `ohwi`, and the last of
/// `hwoi`, spans all groups, and the other only one. ONNX and PyTorch have `iohw`, TFLite has `ohwi`, and TensorFlow
/// `hwoi`.
enum class TransposedWeightOrder { iohw, ohwi, hwoi };

/// The fields that a convolution has too mean the same here.
struct ConvTranspose2dDesc {
    TensorDesc input = {};
    View output_view = {};
    int64_t out_channels = 0;
    Size2d kernel = {};
    Size2d stride = {};
    Size2d dilation = {};
    /// What is cut off the output. With `same` or `same_lower` the output is the input times the stride.
    Padding padding = {};
    Size2d output_padding = {0, 0};  ///< Rows and columns that are added after the output.
    int64_t groups = 1;
    bool has_bias = true;
    TransposedWeightOrder weight_order = TransposedWeightOrder::iohw;
    std::vector<PostOp> post_ops = {};

    Quantization weight_quantization = {};
    Quantization output_quantization = {};
    bool per_channel_weights = false;
    WeightFormat weight_format = {};
};

/// Each input pixel adds its product with the kernel to the output, a stride from its neighbour's.
class HALOPS_API ConvTranspose2d : public Operator {
public:
    using Operator::Operator;

    /// Whether the description is legal. Needs no device.
    static Status validate(const ConvTranspose2dDesc& desc);
    /// The output's shape and view, or what `validate` would say.
    static Result<TensorDesc> output_desc(const ConvTranspose2dDesc& desc);
    /// Selects a schedule, compiles it, and enqueues the packing of the weights on `queue`.
    static Result<ConvTranspose2d> create(const Context& context, cl_command_queue queue,
                                          const ConvTranspose2dDesc& desc, const Weights& weights,
                                          const Options& options = {});
};

}  // namespace halops
