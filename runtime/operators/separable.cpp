// The rules of the separable convolution: those of its two stages.
#include "runtime/errors.h"
#include "runtime/operators/job.h"
#include "runtime/operators/post_ops.h"
#include "runtime/operators/tensors.h"

namespace halops::detail {

Result<Job> make_job(const SeparableConv2dDesc& desc) {
    HALOPS_TRY(validate_tensor("input", desc.input));
    HALOPS_TRY(check_float(desc.input.type));
    for (size_t i = 0; i < desc.mid_ops.size(); ++i) {
        if (desc.mid_ops[i].operand()) {
            return invalid("mid-op ", i + 1, " (", name_of(desc.mid_ops[i].kind()),
                           "): only activations go between the stages, not tensor operands");
        }
    }
    HALOPS_TRY(validate_post_ops(desc.mid_ops, desc.input, "mid-op"));

    DepthwiseConv2dDesc first{desc, desc.multiplier};
    first.output_view = {};
    first.post_ops = desc.mid_ops;
    const auto depthwise = make_job(Problem(first));
    if (!depthwise.ok()) return Status(depthwise.status().code(), "depthwise stage: " + depthwise.status().message());

    Conv2dDesc second{{depthwise->output, desc.output_view}, desc.out_channels};
    second.has_bias = desc.has_bias;
    second.weight_order = desc.weight_order;
    second.post_ops = desc.post_ops;
    HALOPS_LET(pointwise, make_job(Problem(second)));

    Job job = pointwise;
    job.family = Family::separable;
    job.input = desc.input;
    job.stages = {*depthwise, pointwise};
    return job;
}

}  // namespace halops::detail
