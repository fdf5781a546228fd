// The private operators that start with a 1x1 convolution, which expands the channels, and a depthwise one.
#pragma once

#include "runtime/operators/convolution/filter.h"

namespace halops::detail {

// The window is the depthwise stage's. `has_bias` and `weight_order` cover every layer, and the type is f32 or f16.
struct ExpansionDesc : ConvolutionDesc {
    int64_t expanded_channels = 0;
    std::vector<PostOp> expand_ops = {}, mid_ops = {};  // The activations after each of the two layers.
};

// Those two layers, and unless `squeezed_channels` is zero, squeeze-and-excite. It has no `post_ops`.
struct ExpandedDepthwiseDesc : ExpansionDesc {
    int64_t squeezed_channels = 0;
    std::vector<PostOp> squeeze_ops = {}, gate_ops = {};
};

// Those two layers, and a 1x1 convolution that projects their result. The residual is an operand of its tail.
struct InvertedResidualDesc : ExpansionDesc {
    int64_t out_channels = 0;
};

constexpr FilterArrays kExpandFilter = {"expand_weights", "expand_bias", &Weights::expand_weights,
                                        &Weights::expand_bias};
constexpr FilterArrays kSqueezeFilter = {"squeeze_weights", "squeeze_bias", &Weights::squeeze_weights,
                                         &Weights::squeeze_bias};
constexpr FilterArrays kExciteFilter = {"excite_weights", "excite_bias", &Weights::excite_weights,
                                        &Weights::excite_bias};

// The tasks of the two layers.
struct Expansion {
    Task expand, depthwise;
};

// The keys that follow the extents.
void expansion_keys(Keys& keys, ExpansionDesc& desc);
Result<Expansion> make_expansion(const ExpansionDesc& desc, const View& output_view);
// A task that starts with the two layers, and has their arrays.
Task expansion_task(const char* operator_name, const Expansion& layers, const TensorDesc& output, std::any attributes);

// The places of these filters' arrays, one filter after another.
std::vector<Place> given_arrays(const Planner& planner, std::initializer_list<FilterArrays> filters);
// Runs the first layer by itself, and returns where its result is.
Result<Place> compute_expansion(Planner& planner, const Expansion& layers);

// Checks that the variant takes the two layers, and binds all that generators/expansion/expansion.cpp reads.
Status bind_expansion(Planner& planner, const Expansion& layers, const Variant& variant, Bindings& bindings);
// What a work item does for the two layers, in so many steps.
Work expansion_work(const Planner& planner, const Expansion& layers, const Tile& tile, int64_t steps);

}  // namespace halops::detail
