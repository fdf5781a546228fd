#include "runtime/operators/convolution/quantization.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "contract/requantization_table.h"
#include "runtime/operators/steps.h"

namespace halops::detail {
namespace {

int lowest(DataType type) {
    return type == DataType::s8 ? -128 : 0;
}

// The largest magnitude of a sum, bias aside.
int64_t largest_sum(const Filter& filter) {
    const auto reach = [](int zero, DataType type) { return std::max(zero - lowest(type), lowest(type) + 255 - zero); };
    return filter.terms() * reach(filter.input.quantization.zero_point, filter.input.type) *
           reach(filter.desc.weight_quantization.zero_point, filter.weight_type());
}

using FixedPoint = std::array<int32_t, requantization::rows>;

Result<FixedPoint> to_fixed_point(const std::string& role, const Filter& filter, float weight_scale) {
    const float product = filter.input.quantization.scale * weight_scale;
    const float ratio = product / filter.output.quantization.scale;
    int exponent = 0;
    const double fraction = std::frexp(static_cast<double>(ratio), &exponent);
    if (ratio == 0 || exponent < -31) return FixedPoint{INT32_MAX, 1, 0, INT32_MIN, 0, 0};  // Every sum rounds to zero.

    if (std::isinf(ratio) || std::ldexp(static_cast<double>(largest_sum(filter)), exponent) >= 0x1p31) {
        return invalid(role, ": the scale ratio, ", ratio, ", could overflow a 32-bit sum of ", filter.terms(),
                       " terms");
    }
    // An f32 fraction has 24 bits, so it never rounds up to 2^31.
    const auto multiplier = static_cast<int32_t>(std::ldexp(fraction, 31));
    if (exponent >= 0) return FixedPoint{1024, 2 << exponent, multiplier, INT32_MIN, 0, 0};
    const int64_t nudge = (int64_t{1} << 30) + (int64_t{1} << (30 - exponent));
    return FixedPoint{INT32_MAX,    1, multiplier, static_cast<int32_t>(nudge), static_cast<int32_t>(nudge >> 32),
                      -exponent - 1};
}

bool is_clamp(const PostOp& step) {
    using Kind = PostOp::Kind;
    return step.kind() == Kind::identity || step.kind() == Kind::relu || step.kind() == Kind::relu6 ||
           step.kind() == Kind::clamp;
}

// An entry per packed column in each row. Checks the scales, too.
Result<std::vector<uint8_t>> requantization_table(const Filter& filter, int64_t group_columns, const Array& scales) {
    std::vector<float> values(filter.out_channels(), filter.desc.weight_quantization.scale);
    if (filter.desc.per_channel_weights) {
        if (scales.host == nullptr) return invalid("weight scales: they must be in host memory");
        std::memcpy(values.data(), scales.host, scales.host_bytes);
    }
    const int64_t columns = group_columns * filter.groups;
    std::vector<uint8_t> table(requantization::rows * columns * sizeof(int32_t));
    for (int64_t o = 0; o < filter.out_channels(); ++o) {
        const std::string role = concat("weight scale ", o);
        HALOPS_TRY(check_scale(role, values[o]));
        HALOPS_LET(scale, to_fixed_point(role, filter, values[o]));
        const int64_t column = o / filter.out_per_group * group_columns + o % filter.out_per_group;
        for (size_t row = 0; row < scale.size(); ++row)
            std::memcpy(&table[(row * columns + column) * sizeof(int32_t)], &scale[row], sizeof(int32_t));
    }
    return table;
}

}  // namespace

Status validate_quantization(const Filter& filter) {
    const ConvolutionDesc& desc = filter.desc;
    if (!is_8_bit(desc.input.type)) {
        if (!desc.per_channel_weights) return {};
        return invalid("w_q: per-channel scales need u8 or s8, not ", word_for(desc.input.type));
    }
    HALOPS_TRY(check_quantization("in_q", desc.input.quantization, desc.input.type));
    HALOPS_TRY(check_quantization("w_q", desc.weight_quantization, filter.weight_type()));
    HALOPS_TRY(check_quantization("out_q", desc.output_quantization, desc.input.type));
    if (desc.per_channel_weights && desc.weight_quantization.zero_point != 0) {
        return invalid("w_q: the zero point, ", desc.weight_quantization.zero_point,
                       ", must be 0 with per-channel scales");
    }
    for (size_t i = 0; i < desc.post_ops.size(); ++i) {
        if (desc.post_ops[i].operand()) {
            return unsupported("post-op ", i + 1, " (", name_of(desc.post_ops[i].kind()),
                               "): tensor operands are unsupported in 8-bit");
        }
    }
    if (largest_sum(filter) > INT32_MAX)
        return invalid("reduction length: ", filter.terms(), " terms could overflow a 32-bit sum");
    return desc.per_channel_weights ? Status() : to_fixed_point("w_q", filter, desc.weight_quantization.scale).status();
}

Status bind_quantization(Planner& planner, const Filter& filter, int64_t group_columns, Bindings& bindings) {
    const std::vector<PostOp>& chain = filter.desc.post_ops;
    const int flip = -lowest(filter.input.type);
    const auto [scale, zero] = filter.output.quantization;
    const auto quantize = [&, scale = scale, zero = zero](float real) {
        return std::clamp(std::round(real / scale) + static_cast<float>(zero + flip), 0.0F, 255.0F);
    };

    // Quantizing keeps order, so clamps alone are one clamp of the stored value.
    const bool only_clamps = std::all_of(chain.begin(), chain.end(), is_clamp);
    std::array<float, 2> bounds = {0, 255};
    for (const PostOp& step : chain) {
        if (!only_clamps || step.kind() == PostOp::Kind::identity) continue;
        const float high = step.kind() == PostOp::Kind::relu    ? HUGE_VALF
                           : step.kind() == PostOp::Kind::relu6 ? 6
                                                                : step.parameter(1);
        for (float& bound : bounds) bound = std::clamp(bound, quantize(step.parameter(0)), quantize(high));
    }

    const auto fill = [=](const Array& scales) { return requantization_table(filter, group_columns, scales); };
    HALOPS_LET(table, planner.constant(requantization::rows * group_columns * filter.groups * 4, fill,
                                       planner.given(&Weights::weight_scales)));
    bindings.arrays["requantization"] = {table, {}, Sharing::constant};
    bindings.scalars.insert({{"fixed_flip", flip},
                             {"input_zero", filter.input.quantization.zero_point + flip},
                             {"output_zero", zero + flip},
                             {"output_lowest", bounds[0]},
                             {"output_highest", bounds[1]},
                             {"output_scale", scale},
                             {"fixed_has_chain", only_clamps ? 0 : 1}});
    return {};
}

}  // namespace halops::detail
