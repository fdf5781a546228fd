// A validated problem, with every default resolved: what selection, packing and launching work from.
#pragma once

#include <optional>

#include "halops/problem.h"
#include "runtime/aot/recording.h"

namespace halops::detail {

struct Filter {
    Size2d kernel, stride, dilation;
    Size2d padding;  // Above and to the left; the output's shape implies the rest.
    // A depthwise filter is one group with one input channel, and a multiplier.
    int64_t groups = 1;
    int64_t in_per_group = 1;
    int64_t out_per_group = 1;
    int64_t multiplier = 1;
    WeightOrder order = WeightOrder::oihw;
    bool has_bias = true;
    Quantization quantization;
    bool per_channel = false;

    int64_t taps() const { return kernel.h * kernel.w; }
    int64_t out_channels() const { return groups * out_per_group; }
    // The packed weights, as generators/pack_weights.cpp draws them.
    int64_t packed_columns() const { return groups * ((out_per_group + 3) / 4 * 4); }
    int64_t packed_rows() const { return taps() * in_per_group; }
};

// Even equal terms, which all round the same way, stay within the allowed error in an f32 sum of this many.
constexpr int64_t kLongestPlainSum = 384;

enum class Family { depthwise, conv, fc_weights, post_ops, separable };

struct Job {
    Family family = Family::depthwise;
    TensorDesc input, output;
    std::vector<PostOp> post_ops;
    Filter filter;  // Only if it has weights.
    bool may_run_in_place = false;
    std::string text = {};        // Its problem string.
    std::string tuning_key = {};  // The same, less what has no bearing on speed.

    // A separable job's depthwise and 1x1 stages. Its own filter is the 1x1 one.
    std::vector<Job> stages = {};

    bool has_weights() const { return family != Family::fc_weights && family != Family::post_ops; }
    // The filter that slides over the input.
    const Filter& window() const { return stages.empty() ? filter : stages[0].filter; }
};

Result<Job> make_job(const DepthwiseConv2dDesc& desc);
Result<Job> make_job(const Conv2dDesc& desc);
Result<Job> make_job(const ConvertFullyConnectedWeightsDesc& desc);
Result<Job> make_job(const PostOpsDesc& desc);
Result<Job> make_job(const SeparableConv2dDesc& desc);
Result<Job> make_job(const Problem& problem);

// Null for the other operators.
ConvolutionDesc* convolution_of(Problem& problem);

// The problem with default weight order and quantization.
std::string tuning_key(Problem problem);

// The widest vectors, of up to 16 bytes, that the input's and the output's views allow. None if dense tensors allow the
// same.
using ViewLanes = std::optional<std::pair<int, int>>;
ViewLanes view_lanes(const Job& job);

const char* generator_of(Family family);
std::string kernel_name(const Job& job);

// Whether the variant was compiled for the job's operator, type and layout.
bool is_for(const Job& job, const Variant& variant);

// How many channels a variant reads or writes as one vector, where it is aligned.
int lanes_of(Family family, const Tile& tile);

Bindings bind(const Job& job, const Variant& variant);

}  // namespace halops::detail
