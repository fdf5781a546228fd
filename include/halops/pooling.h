// Max and average pooling, as ONNX defines them. docs/operators/pooling.md has the formulas and the limits.
#pragma once

#include <optional>

#include "halops/convolution.h"

namespace halops {

enum class PoolingKind { max, average };

/// Padding is no value: it never wins a maximum, and adds nothing to a sum. Every window must hold an input element.
struct PoolingDesc {
    TensorDesc input = {};  ///< f32, f16, u8 or s8. The output has its type, layout, batch and channels.
    View output_view = {};
    PoolingKind kind = PoolingKind::max;
    Size2d kernel = {};
    Size2d stride = {};
    Size2d dilation = {};
    Padding padding = {};
    /// Unlike a convolution's, `ceil` drops a window that would start after the input.
    Rounding rounding = Rounding::floor;
    /// One window over all rows and columns, however many. Kernel, stride, dilation and padding keep their defaults.
    bool is_global = false;
    /// Whether an average's divisor counts the taps in the padding. Those that `ceil` puts beyond it never count.
    bool count_padding = false;
    std::optional<Quantization> output_quantization = {};  ///< The input's, if it is empty.
};

/// Each channel is pooled on its own. It cannot run in place.
class HALOPS_API Pooling : public Operator {
public:
    using Operator::Operator;

    /// Whether the description is legal. Needs no device.
    static Status validate(const PoolingDesc& desc);
    /// The output's shape, view and quantization, or what `validate` would say.
    static Result<TensorDesc> output_desc(const PoolingDesc& desc);
    /// Selects a schedule and compiles it.
    static Result<Pooling> create(const Context& context, const PoolingDesc& desc, const Options& options = {});
};

}  // namespace halops
