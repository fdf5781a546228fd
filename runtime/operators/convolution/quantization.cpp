#include "runtime/operators/convolution/quantization.h"

#include <fp16.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "contract/requantization_table.h"
#include "runtime/operators/fusion.h"
#include "runtime/operators/storage_types.h"

namespace halops::detail {
namespace {

// The largest magnitude of a sum, bias aside.
int64_t largest_sum(const Filter& filter) {
    const auto reach = [](int zero, DataType type) {
        return std::max(zero - lowest_8_bit(type), lowest_8_bit(type) + 255 - zero);
    };
    return filter.terms() * reach(filter.input.quantization.zero_point, filter.input.type) *
           (filter.format.per_channel_zero_points ? 255 : reach(signed_weight_zero(filter), DataType::s8));
}

using FixedPoint = std::array<int32_t, requantization::rows>;

// Quantizers mark a dead channel with a scale of zero.
Status check_weight_scale(const std::string& role, float scale) {
    if (scale >= 0 && std::isfinite(scale)) return {};
    return invalid(role, ": the scale, ", scale, ", is negative or not finite");
}

FixedPoint to_fixed_point(const Filter& filter, float weight_scale) {
    const float product = filter.input.quantization.scale * weight_scale;
    const float whole_ratio = std::min(product / filter.output.quantization.scale, std::numeric_limits<float>::max());
    const auto bits = static_cast<int32_t>(fp32_to_bits(whole_ratio));
    // From here on every sum but zero saturates.
    const float ratio = std::min(whole_ratio, 256.0F);
    int exponent = 0;
    const double fraction = std::frexp(static_cast<double>(ratio), &exponent);
    if (ratio == 0 || exponent < -31) return {INT32_MAX, 1, 0, INT32_MIN, 0, 0, bits};  // Every sum rounds to zero.

    // An f32 fraction has 24 bits, so it never rounds up to 2^31.
    const auto multiplier = static_cast<int32_t>(std::ldexp(fraction, 31));
    if (exponent >= 0) return {1024, 2 << exponent, multiplier, INT32_MIN, 0, 0, bits};
    const int64_t nudge = (int64_t{1} << 30) + (int64_t{1} << (30 - exponent));
    return {INT32_MAX,     1,   multiplier, static_cast<int32_t>(nudge), static_cast<int32_t>(nudge >> 32),
            -exponent - 1, bits};
}

// An entry per packed column in each row. Checks the scales, too.
Result<std::vector<uint8_t>> requantization_table(const Filter& filter, int64_t group_columns, const Array& scales) {
    std::vector<float> values(filter.own_groups() * filter.out_per_group, filter.desc.weight_quantization.scale);
    if (filter.desc.per_channel_weights) {
        if (scales.host == nullptr) return invalid("weight scales: they must be in host memory");
        std::memcpy(values.data(), scales.host, scales.host_bytes);
    }
    const int64_t columns = group_columns * filter.groups;
    std::vector<uint8_t> table(requantization::rows * columns * sizeof(int32_t));
    for (int64_t o = 0; o < filter.out_channels(); ++o) {
        const float value = values[o % values.size()];  // Each phase has the same.
        HALOPS_TRY(check_weight_scale(concat("weight scale ", o), value));
        const FixedPoint scale = to_fixed_point(filter, value);
        const int64_t column = o / filter.out_per_group * group_columns + o % filter.out_per_group;
        for (size_t row = 0; row < scale.size(); ++row)
            std::memcpy(&table[(row * columns + column) * sizeof(int32_t)], &scale[row], sizeof(int32_t));
    }
    return table;
}

}  // namespace

bool has_only_clamps(const Task& task) {
    return !task.tail || (task.tail->expression.only_clamps() && storage_of(task.output.desc) == task.own_result);
}

// The unit is one requantization of one output. A tail needs a second for its own result. On an H100, each of its steps
// and operands costs a third of one.
double requantizing_work(const Task& task) {
    if (!is_8_bit(task.own_result.type)) return 0;
    if (has_only_clamps(task)) return 1;
    return 2 + static_cast<double>(task.tail->expression.steps().size() + task.tail->operands.size()) / 3;
}

int signed_weight_zero(const Filter& filter) {
    return filter.desc.weight_quantization.zero_point - (filter.weight_type() == DataType::u8 ? 128 : 0);
}

Status validate_quantization(const Filter& filter) {
    const ConvolutionDesc& desc = filter.desc;
    HALOPS_TRY(check_enumerator("w_type", filter.weight_type()));
    if (filter.weight_type() != desc.input.type && filter.format.type &&
        !(is_8_bit(desc.input.type) && is_8_bit(filter.weight_type())))
        return invalid("w_type: ", word_for(filter.weight_type()), " weights do not go with an input of ",
                       word_for(desc.input.type));
    if (filter.format.per_channel_zero_points && !desc.per_channel_weights)
        return invalid("w_zero_points: a zero point for each channel needs a scale for each, w_q=per_channel");
    if (!is_8_bit(desc.input.type)) {
        if (!desc.per_channel_weights) return {};
        return invalid("w_q: per-channel scales need u8 or s8, not ", word_for(desc.input.type));
    }
    HALOPS_TRY(check_quantization("in_q", desc.input.quantization, desc.input.type));
    HALOPS_TRY(check_weight_scale("w_q", desc.weight_quantization.scale));
    HALOPS_TRY(check_quantization("w_q", {1, desc.weight_quantization.zero_point}, filter.weight_type()));
    HALOPS_TRY(check_quantization("out_q", desc.output_quantization, desc.input.type));
    if (desc.per_channel_weights && desc.weight_quantization.zero_point != 0) {
        return invalid("w_q: the zero point, ", desc.weight_quantization.zero_point,
                       ", must be 0 with per-channel scales");
    }
    if (largest_sum(filter) > INT32_MAX)
        return invalid("reduction length: ", filter.terms(), " terms could overflow a 32-bit sum");
    return {};
}

Status bind_quantization(Planner& planner, const Filter& filter, int64_t group_columns, Bindings& bindings) {
    const Task& task = planner.task();
    const int flip = -lowest_8_bit(filter.input.type);
    const auto [scale, zero] = filter.output.quantization;
    const auto quantize = [&, scale = scale, zero = zero](float real) {
        return std::clamp(std::round(real / scale) + static_cast<float>(zero + flip), 0.0F, 255.0F);
    };

    // Quantizing keeps order, so clamps alone are one clamp of the stored value.
    const bool only_clamps = has_only_clamps(task);
    const Expression clamps = only_clamps ? tail_of(task) : Expression();
    std::array<float, 2> bounds = {0, 255};
    for (const Step& step : clamps.steps()) {
        const auto low = static_cast<float>(step.numbers[0]);
        const float high = step.kind == StepKind::relu    ? HUGE_VALF
                           : step.kind == StepKind::relu6 ? 6
                                                          : static_cast<float>(step.numbers[1]);
        for (float& bound : bounds) bound = std::clamp(bound, quantize(low), quantize(high));
    }

    const auto fill = [=](const Array& scales) { return requantization_table(filter, group_columns, scales); };
    HALOPS_LET(table, planner.constant(requantization::rows * group_columns * filter.groups * 4, fill,
                                       planner.given(&Weights::weight_scales)));
    bindings.arrays["requantization"] = {table, {}, Sharing::constant};
    bindings.scalars.insert({{"fixed_flip", flip},
                             {"input_zero", filter.input.quantization.zero_point + flip},
                             {"own_zero", zero + flip},
                             {"own_lowest", bounds[0]},
                             {"own_highest", bounds[1]},
                             {"own_scale", scale},
                             {"fixed_has_negatives", bounds[0] < static_cast<float>(zero + flip) ? 1 : 0},
                             {"fixed_rounds_first", !task.tail || task.tail->rounds_first ? 1 : 0},
                             {"fixed_applies_tail", only_clamps ? 0 : 1}});
    bind_storage_type("output", task.output.desc.type, task.output.desc.quantization, bindings);
    return {};
}

}  // namespace halops::detail
