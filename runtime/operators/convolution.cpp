// The rules of both convolutions: from a description to a job, or to the rule that it breaks.
#include <algorithm>

#include "runtime/errors.h"
#include "runtime/operators/job.h"
#include "runtime/operators/post_ops.h"
#include "runtime/operators/quantization.h"
#include "runtime/operators/tensors.h"

namespace halops::detail {
namespace {

constexpr int64_t kWindowLimit = 4096;

// Sets the output's extent and the padding before the input, along one axis.
Status resolve_axis(const ConvolutionDesc& desc, bool rows, Job& job) {
    const auto side = rows ? &Size2d::h : &Size2d::w;
    const auto axis = rows ? &Dims::h : &Dims::w;
    const char* name = rows ? " height" : " width";
    const int64_t input = desc.input.shape.*axis;
    const int64_t stride = desc.stride.*side;
    const int64_t before = rows ? desc.padding.top : desc.padding.left;
    const int64_t after = rows ? desc.padding.bottom : desc.padding.right;
    HALOPS_TRY(check_range(concat("kernel", name), desc.kernel.*side, 1, kWindowLimit));
    HALOPS_TRY(check_range(concat("stride", name), stride, 1, kWindowLimit));
    HALOPS_TRY(check_range(concat("dilation", name), desc.dilation.*side, 1, kWindowLimit));
    HALOPS_TRY(check_range(rows ? "pad top" : "pad left", before, 0, kWindowLimit));
    HALOPS_TRY(check_range(rows ? "pad bottom" : "pad right", after, 0, kWindowLimit));

    const int64_t span = desc.dilation.*side * (desc.kernel.*side - 1) + 1;
    if (desc.padding.is_same) {
        if (before != 0 || after != 0) return invalid("pad: same padding cannot also state its sides");
        job.output.shape.*axis = divide_up(input, stride);
        job.filter.padding.*side = std::max<int64_t>(0, (job.output.shape.*axis - 1) * stride + span - input) / 2;
        return {};
    }
    const int64_t slack = input + before + after - span;
    if (slack < 0) {
        return invalid("kernel", name, ": its span, ", span, ", is larger than the padded input, ",
                       input + before + after);
    }
    job.output.shape.*axis = (desc.rounding == Rounding::ceil ? divide_up(slack, stride) : slack / stride) + 1;
    job.filter.padding.*side = before;
    return {};
}

// `job` comes with its family and its filter's channels.
Result<Job> complete(const ConvolutionDesc& desc, Job job) {
    if (!is_8_bit(desc.input.type) && !check_float(desc.input.type).ok())
        return unsupported("type: ", to_string(desc.input.type), " is not f32, f16, u8 or s8");
    HALOPS_TRY(check_enumerator("rounding", desc.rounding, Rounding::ceil));
    HALOPS_TRY(check_enumerator("weight_order", desc.weight_order, WeightOrder::hwio));
    Filter& filter = job.filter;
    filter.kernel = desc.kernel;
    filter.stride = desc.stride;
    filter.dilation = desc.dilation;
    filter.order = desc.weight_order;
    filter.has_bias = desc.has_bias;
    filter.quantization = desc.weight_quantization;
    filter.per_channel = desc.per_channel_weights;
    job.input = desc.input;
    job.output = {desc.input.type,
                  desc.input.layout,
                  {desc.input.shape.n, 0, 0, filter.out_channels()},
                  desc.output_view,
                  desc.output_quantization};
    job.post_ops = desc.post_ops;

    HALOPS_TRY(resolve_axis(desc, true, job));
    HALOPS_TRY(resolve_axis(desc, false, job));
    HALOPS_TRY(validate_tensor("output", job.output));
    const auto element = static_cast<int64_t>(size_of(desc.input.type));
    HALOPS_TRY(check_size("weights", saturating_product({filter.packed_rows(), filter.out_channels(), element})));
    if (const Status packed =
            check_size("weights", filter.packed_rows() * filter.packed_columns() * std::max<int64_t>(element, 2));
        !packed.ok()) {
        return unsupported(packed.message(),
                           ", once packed: at least 16 bits each, and each group's outputs padded to fours");
    }
    HALOPS_TRY(validate_post_ops(desc.post_ops, job.output));
    HALOPS_TRY(validate_quantization(job));
    return job;
}

}  // namespace

Result<Job> make_job(const DepthwiseConv2dDesc& desc) {
    HALOPS_TRY(validate_tensor("input", desc.input));
    HALOPS_TRY(check_range("multiplier", desc.multiplier, 1, kByteLimit));
    Job start;
    start.family = Family::depthwise;
    start.filter.multiplier = desc.multiplier;
    start.filter.out_per_group = desc.input.shape.c * desc.multiplier;
    HALOPS_LET(job, complete(desc, start));
    job.may_run_in_place =
        job.filter.taps() == 1 && desc.stride.h == 1 && desc.stride.w == 1 && job.output.shape == job.input.shape;
    return job;
}

Result<Job> make_job(const Conv2dDesc& desc) {
    HALOPS_TRY(validate_tensor("input", desc.input));
    HALOPS_TRY(check_range("out channels", desc.out_channels, 1, kByteLimit));
    HALOPS_TRY(check_range("groups", desc.groups, 1, kByteLimit));
    if (desc.input.shape.c % desc.groups != 0 || desc.out_channels % desc.groups != 0) {
        return invalid("groups: ", desc.groups, " must divide both c, ", desc.input.shape.c, ", and out, ",
                       desc.out_channels);
    }
    Job start;
    start.family = Family::conv;
    start.filter.groups = desc.groups;
    start.filter.in_per_group = desc.input.shape.c / desc.groups;
    start.filter.out_per_group = desc.out_channels / desc.groups;
    return complete(desc, start);
}

}  // namespace halops::detail
