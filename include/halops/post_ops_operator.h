// A post-op chain as a launch of its own, for tensors that no convolution has just made.
#pragma once

#include <vector>

#include "halops/operator.h"
#include "halops/post_op.h"

namespace halops {

struct PostOpsDesc {
    TensorDesc input = {};  ///< f32 or f16. The output has its type, layout and shape.
    View output_view = {};
    std::vector<PostOp> post_ops = {};
};

/// The output may be the input, or a full-shape operand.
class HALOPS_API PostOps : public Operator {
public:
    using Operator::Operator;

    /// Whether the description is legal. Needs no device.
    static Status validate(const PostOpsDesc& desc);
    static Result<TensorDesc> output_desc(const PostOpsDesc& desc);
    /// Selects a schedule and compiles it.
    static Result<PostOps> create(const Context& context, const PostOpsDesc& desc, const Options& options = {});
};

}  // namespace halops
