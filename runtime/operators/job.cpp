#include "runtime/operators/job.h"

#include "runtime/errors.h"
#include "runtime/operators/post_ops.h"
#include "runtime/operators/quantization.h"
#include "runtime/operators/tensors.h"

namespace halops::detail {
namespace {

void bind_window(const Filter& filter, Bindings& bindings) {
    for (const auto& [name, size] : {std::pair{"kernel", filter.kernel}, std::pair{"stride", filter.stride},
                                     std::pair{"dilation", filter.dilation}, std::pair{"padding", filter.padding}}) {
        bindings.scalars[concat(name, "_y")] = static_cast<double>(size.h);
        bindings.scalars[concat(name, "_x")] = static_cast<double>(size.w);
    }
}

void bind_weights(const Filter& filter, const std::string& prefix, Slot weights, Slot bias, Bindings& bindings) {
    const int64_t columns = filter.packed_columns();
    bindings.arrays[prefix + "weights"] = {weights, {{columns, 1}, {filter.packed_rows(), columns}}};
    bindings.arrays[prefix + "bias"] = {bias, {{columns, 1}}};
}

}  // namespace

Result<Job> make_job(const PostOpsDesc& desc) {
    Job job{Family::post_ops, desc.input, desc.input, desc.post_ops, {}, true};
    job.output.view = desc.output_view;
    HALOPS_TRY(validate_tensor("input", job.input));
    HALOPS_TRY(check_float(job.input.type));
    HALOPS_TRY(validate_tensor("output", job.output));
    HALOPS_TRY(validate_post_ops(job.post_ops, job.output));
    return job;
}

Result<Job> make_job(const Problem& problem) {
    HALOPS_LET(job, std::visit([](const auto& desc) { return make_job(desc); }, problem));
    job.text = to_string(problem);
    job.tuning_key = tuning_key(problem);
    return job;
}

std::string tuning_key(Problem problem) {
    if (ConvolutionDesc* desc = convolution_of(problem)) {
        desc->weight_order = {};
        desc->input.quantization = desc->weight_quantization = desc->output_quantization = {};
        desc->per_channel_weights = false;
    }
    return to_string(problem);
}

ViewLanes view_lanes(const Job& job) {
    const auto widest = [](const TensorDesc& tensor) {
        int lanes = static_cast<int>(16 / size_of(tensor.type));
        while (lanes > 1 && !is_aligned(tensor, lanes)) lanes /= 2;
        return lanes;
    };
    const auto if_dense = [&](const TensorDesc& tensor) { return widest({tensor.type, tensor.layout, tensor.shape}); };
    const std::pair lanes{widest(job.input), widest(job.output)};
    return lanes == std::pair{if_dense(job.input), if_dense(job.output)} ? ViewLanes() : lanes;
}

ConvolutionDesc* convolution_of(Problem& problem) {
    const auto as_convolution = [](auto& desc) -> ConvolutionDesc* {
        if constexpr (std::is_base_of_v<ConvolutionDesc, std::decay_t<decltype(desc)>>) return &desc;
        return nullptr;
    };
    return std::visit(as_convolution, problem);
}

const char* generator_of(Family family) {
    constexpr std::array kNames = {"depthwise", "conv", "fc_weights", "post_ops", "separable"};
    return kNames[static_cast<size_t>(family)];
}

bool is_for(const Job& job, const Variant& variant) {
    const DataType compiled_type = job.input.type == DataType::s8 ? DataType::u8 : job.input.type;
    const bool copies_bits = job.family == Family::fc_weights;
    return std::string_view(variant.generator) == generator_of(job.family) && variant.layout == job.input.layout &&
           (copies_bits ? size_of(variant.type) == size_of(job.input.type) : variant.type == compiled_type);
}

std::string kernel_name(const Job& job) {
    std::string name = generator_of(job.family);
    if (job.has_weights()) name += concat("_", job.window().kernel.h, "x", job.window().kernel.w);
    if (!job.stages.empty()) {
        for (const PostOp& step : job.stages[0].post_ops) name += concat("_", name_of(step.kind()));
        name += "_1x1";
    }
    for (const PostOp& step : job.post_ops) name += concat("_", name_of(step.kind()));
    return name;
}

int lanes_of(Family family, const Tile& tile) {
    return family == Family::conv || family == Family::separable ? 4 : tile.channels;
}

Bindings bind(const Job& job, const Variant& variant) {
    Bindings bindings;
    bindings.arrays["input"] = {Slot::input, axes(job.input)};
    bindings.arrays["output"] = {Slot::output, axes(job.output)};
    bind_post_ops(job.post_ops, job.output, variant.tile.aligned_output ? lanes_of(job.family, variant.tile) : 1,
                  bindings);
    bind_window(job.window(), bindings);
    bind_weights(job.filter, "", Slot::weights, Slot::bias, bindings);
    if (!job.stages.empty()) {
        bind_weights(job.window(), "depthwise_", Slot::depthwise_weights, Slot::depthwise_bias, bindings);
        bind_chain(job.stages[0].post_ops, "mid", bindings);
    }
    bind_quantization(job, bindings);

    const Filter& filter = job.filter;
    const std::initializer_list<std::pair<const char*, int64_t>> sizes = {
        {"multiplier", job.window().multiplier}, {"groups", filter.groups},
        {"in_per_group", filter.in_per_group},   {"out_per_group", filter.out_per_group},
        {"output_width", job.output.shape.w},    {"output_height", job.output.shape.h},
        {"batch", job.output.shape.n},           {"fixed_one_tap", filter.taps() == 1 ? 1 : 0}};
    bindings.scalars["fixed_long_sum"] = filter.packed_rows() > kLongestPlainSum * variant.tile.slices ? 1 : 0;
    for (const auto& [name, value] : sizes) bindings.scalars[name] = static_cast<double>(value);
    return bindings;
}

}  // namespace halops::detail
