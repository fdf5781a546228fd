// A filter: one convolution with every default resolved. It is the attributes of a depthwise or direct task.
#pragma once

#include "runtime/operators/table.h"
#include "runtime/operators/window.h"

namespace halops::detail {

// Of a transposed convolution, the phases that one launch takes. generators/phases.h says what they are.
struct Phases {
    int64_t groups;  // The convolution's own.
    Size2d kernel;   // The whole of it.
    Size2d period = {}, first = {0, 0}, count = {};
    std::vector<Axis> source = {};  // The caller's weights, as generators/source_weights.h indexes them.
};

struct Filter {
    TensorDesc input, output;
    Window window;
    // A depthwise filter is one group with one input channel, and a multiplier.
    int64_t groups = 1;
    int64_t in_per_group = 1;
    int64_t out_per_group = 1;
    int64_t multiplier = 1;
    ConvolutionDesc desc;
    WeightFormat format;
    // If set, each of `groups` is a phase of one of the convolution's own, and the window has only a phase's taps.
    std::optional<Phases> phases;

    int64_t own_groups() const { return phases ? phases->groups : groups; }

    int64_t out_channels() const { return groups * out_per_group; }
    int64_t terms() const { return window.taps() * in_per_group; }  // Of each sum.
    // Whether each output pixel reads only the input pixel at its own place.
    bool keeps_pixels() const {
        return window.taps() == 1 && desc.stride.h == 1 && desc.stride.w == 1 && output.shape.h == input.shape.h &&
               output.shape.w == input.shape.w;
    }
    DataType weight_type() const { return format.type.value_or(desc.per_channel_weights ? DataType::s8 : input.type); }
    DataType bias_type() const { return is_8_bit(input.type) ? DataType::s32 : input.type; }
};

// Even equal terms, which all round the same way, stay within the allowed error in an f32 sum of this many.
constexpr int64_t kLongestPlainSum = 384;

// The terms that a tile may add up one after another. An f16 result is allowed a hundred times the error, and half of
// that goes in its own rounding.
inline int64_t longest_unblocked_sum(const Filter& filter, const Tile& tile) {
    return kLongestPlainSum * (filter.input.type == DataType::f16 ? 32 : 1) * tile.slices;
}

// Where in `Weights` one filter's arrays are.
struct FilterArrays {
    const char *weights_name, *bias_name;
    Array Weights::*weights, Weights::*bias;
};
constexpr FilterArrays kFirstFilter = {"weights", "bias", &Weights::weights, &Weights::bias};
constexpr FilterArrays kSecondFilter = {"pointwise_weights", "pointwise_bias", &Weights::pointwise_weights,
                                        &Weights::pointwise_bias};

// The weights, and the bias if there is one.
std::vector<Place> given_arrays(const Planner& planner, const FilterArrays& arrays);

// The keys that follow a convolution's extents and channel counts, but for its chains.
void filter_keys(Keys& keys, ConvolutionDesc& desc);
template <class Desc>
void quantization_keys(Keys& keys, Desc& desc) {
    keys.quantization("in_q", desc.input.quantization, desc.input.type);
    keys.quantization("w_q", desc.weight_quantization, desc.input.type, &desc.per_channel_weights);
    keys.quantization("out_q", desc.output_quantization, desc.input.type);
}
void weight_format_keys(Keys& keys, WeightFormat& format);

// Validates the description into a filter that comes with its channel counts and its weights' format.
Result<Filter> complete_filter(const ConvolutionDesc& desc, Filter filter);

// The same for one that has its window too.
Result<Filter> complete_filter(const ConvolutionDesc& desc, const Window& window, Filter filter);

// Checks the counts of channels, and returns a filter with them.
Result<Filter> in_groups(const TensorDesc& input, int64_t out_channels, int64_t groups, const WeightFormat& format);

Task filter_task(const char* operator_name, const Filter& filter, bool may_run_in_place = false);
void add_filter_arrays(Task& task, const Filter& filter, const FilterArrays& arrays);

// For the tuner: scales that keep 8-bit outputs from saturating, where any two schedules would agree.
void spread_outputs(ConvolutionDesc& desc, WeightFormat& format, int64_t terms);

// Fails unless the device and the problem suit the variant's kind of arithmetic.
Status check_arithmetic(const Planner& planner, const Filter& filter, const Tile& tile, int lanes);

Status check_sum_length(const Filter& filter, const Tile& tile, int64_t longest);

}  // namespace halops::detail
