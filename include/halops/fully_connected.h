// Weights for a fully-connected layer that follows a convolution, moved from one layout's feature order to the other's.
#pragma once

#include "halops/operator.h"

namespace halops {

/// `ko` is a [features, outputs] matrix, and `ok` is [outputs, features].
enum class MatrixOrder { ko, ok };

/// How a matrix lies in its buffer, as `View` says for a tensor.
struct MatrixView {
    int64_t row_stride = 0;  ///< In elements; zero means dense.
    int64_t alignment_bytes = 16;
};

struct ConvertFullyConnectedWeightsDesc {
    DataType type = DataType::f32;  ///< Any: only its size matters.
    /// The tensor that the layer flattens into its features.
    int64_t channels = 0;
    int64_t height = 0;
    int64_t width = 0;
    int64_t outputs = 0;
    Layout trained = Layout::nchw;  ///< The layout that the input matrix suits; the result suits the other.
    MatrixOrder order = MatrixOrder::ko;
    MatrixView input_view = {};
    MatrixView output_view = {};
};

/// Copies bits, and not in place. `run` takes the matrix as its input.
class HALOPS_API ConvertFullyConnectedWeights : public Operator {
public:
    using Operator::Operator;

    /// Whether the description is legal. Needs no device.
    static Status validate(const ConvertFullyConnectedWeightsDesc& desc);
    /// The result, as a tensor whose `c` is the outputs and whose `h` and `w` are the features; use its `bytes()`.
    static Result<TensorDesc> output_desc(const ConvertFullyConnectedWeightsDesc& desc);
    /// Selects a schedule and compiles it.
    static Result<ConvertFullyConnectedWeights> create(const Context& context,
                                                       const ConvertFullyConnectedWeightsDesc& desc,
                                                       const Options& options = {});
};

}  // namespace halops
