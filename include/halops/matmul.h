// The batched product of two tensors that both arrive at `run`. docs/operators/matmul.md has the details.
#pragma once

#include "halops/operator.h"
#include "halops/post_op.h"

namespace halops {

/// A tensor's two fastest axes are a matrix's rows and columns: w and c in NHWC, and h and w in NCHW. The other two are
/// its batch, which is broadcast where one side has a single element.
struct MatMulDesc {
    TensorDesc input = {};  ///< The left side: f32 or f16. The output has its type and layout.
    TensorDesc right = {};  ///< Of the same type and layout. At `run` it is the first of `RunArgs::operands`.
    View output_view = {};
    bool transposes_left = false;  ///< Whether that side's rows and columns are swapped before the product.
    bool transposes_right = false;
    std::vector<PostOp> post_ops = {};  ///< At most one has an operand, which follows the right side at `run`.
};

/// If the right side is constant, a 1x1 `Conv2d` is faster.
class HALOPS_API MatMul : public Operator {
public:
    using Operator::Operator;

    /// Whether the description is legal. Needs no device.
    static Status validate(const MatMulDesc& desc);
    /// The output's shape and view, or what `validate` would say.
    static Result<TensorDesc> output_desc(const MatMulDesc& desc);
    /// Selects a schedule and compiles it.
    static Result<MatMul> create(const Context& context, const MatMulDesc& desc, const Options& options = {});
};

}  // namespace halops
