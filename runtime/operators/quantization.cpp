#include "runtime/operators/quantization.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "generators/requantization_table.h"
#include "runtime/errors.h"
#include "runtime/operators/post_ops.h"
#include "runtime/operators/tensors.h"

namespace halops::detail {
namespace {

int lowest(DataType type) {
    return type == DataType::s8 ? -128 : 0;
}

Status check_scale(const std::string& role, float scale) {
    return scale > 0 && std::isfinite(scale) ? Status()
                                             : invalid(role, ": the scale, ", scale, ", is not positive and finite");
}

Status check(const std::string& role, const Quantization& quantization, DataType type) {
    HALOPS_TRY(check_scale(role, quantization.scale));
    if (quantization.zero_point >= lowest(type) && quantization.zero_point <= lowest(type) + 255) return {};
    return invalid(role, ": the zero point, ", quantization.zero_point, ", is outside ", to_string(type));
}

// The largest magnitude of a sum, bias aside.
int64_t largest_sum(const Job& job) {
    const auto reach = [](int zero, DataType type) { return std::max(zero - lowest(type), lowest(type) + 255 - zero); };
    return job.filter.packed_rows() * reach(job.input.quantization.zero_point, job.input.type) *
           reach(job.filter.quantization.zero_point, weight_type(job));
}

using Constants = std::array<int32_t, requantization::rows>;

Result<Constants> to_fixed_point(const std::string& role, const Job& job, float weight_scale) {
    const float product = job.input.quantization.scale * weight_scale;
    const float ratio = product / job.output.quantization.scale;
    int exponent = 0;
    const double fraction = std::frexp(static_cast<double>(ratio), &exponent);
    if (ratio == 0 || exponent < -31) return Constants{INT32_MAX, 1, 0, INT32_MIN, 0, 0};  // Every sum rounds to zero.

    if (std::isinf(ratio) || std::ldexp(static_cast<double>(largest_sum(job)), exponent) >= 0x1p31) {
        return invalid(role, ": the scale ratio, ", ratio, ", could overflow a 32-bit sum of ",
                       job.filter.packed_rows(), " terms");
    }
    // An f32 fraction has 24 bits, so it never rounds up to 2^31.
    const auto multiplier = static_cast<int32_t>(std::ldexp(fraction, 31));
    if (exponent >= 0) return Constants{1024, 2 << exponent, multiplier, INT32_MIN, 0, 0};
    const int64_t nudge = (int64_t{1} << 30) + (int64_t{1} << (30 - exponent));
    return Constants{INT32_MAX,    1, multiplier, static_cast<int32_t>(nudge), static_cast<int32_t>(nudge >> 32),
                     -exponent - 1};
}

bool is_clamp(const PostOp& step) {
    using Kind = PostOp::Kind;
    return step.kind() == Kind::identity || step.kind() == Kind::relu || step.kind() == Kind::relu6 ||
           step.kind() == Kind::clamp;
}

}  // namespace

DataType weight_type(const Job& job) {
    return job.filter.per_channel ? DataType::s8 : job.input.type;
}

Status validate_quantization(const Job& job) {
    const Filter& filter = job.filter;
    if (!is_8_bit(job.input.type)) {
        return filter.per_channel ? invalid("w_q: per-channel scales need u8 or s8, not ", to_string(job.input.type))
                                  : Status();
    }
    HALOPS_TRY(check("in_q", job.input.quantization, job.input.type));
    HALOPS_TRY(check("w_q", filter.quantization, weight_type(job)));
    HALOPS_TRY(check("out_q", job.output.quantization, job.output.type));
    if (filter.per_channel && filter.quantization.zero_point != 0) {
        return invalid("w_q: the zero point, ", filter.quantization.zero_point, ", must be 0 with per-channel scales");
    }
    for (size_t i = 0; i < job.post_ops.size(); ++i) {
        if (job.post_ops[i].operand())
            return unsupported("post-op ", i + 1, " (", name_of(job.post_ops[i].kind()),
                               "): tensor operands are unsupported in 8-bit");
    }
    if (largest_sum(job) > INT32_MAX)
        return invalid("reduction length: ", filter.packed_rows(), " terms could overflow a 32-bit sum");
    return filter.per_channel ? Status() : to_fixed_point("w_q", job, filter.quantization.scale).status();
}

Result<std::vector<int32_t>> requantization_table(const Job& job, const Array& scales) {
    const Filter& filter = job.filter;
    std::vector<float> values(filter.out_channels(), filter.quantization.scale);
    if (filter.per_channel) {
        if (scales.device.memory != nullptr || scales.type.value_or(DataType::f32) != DataType::f32)
            return invalid("weight scales: they must be f32, in host memory");
        if (scales.host == nullptr || scales.host_bytes != values.size() * sizeof(float)) {
            return invalid("weight scales: ", scales.host_bytes / sizeof(float), " given, but there are ",
                           values.size(), " output channels");
        }
        std::memcpy(values.data(), scales.host, scales.host_bytes);
    }
    const int64_t columns = filter.packed_columns();
    std::vector<int32_t> table(requantization::rows * columns);
    for (int64_t o = 0; o < filter.out_channels(); ++o) {
        const std::string role = concat("weight scale ", o);
        HALOPS_TRY(check_scale(role, values[o]));
        HALOPS_LET(scale, to_fixed_point(role, job, values[o]));
        const int64_t column = o / filter.out_per_group * (columns / filter.groups) + o % filter.out_per_group;
        for (size_t row = 0; row < scale.size(); ++row) table[row * columns + column] = scale[row];
    }
    return table;
}

void bind_quantization(const Job& job, Bindings& bindings) {
    const int flip = -lowest(job.input.type);
    const bool used = is_8_bit(job.input.type);
    const auto [scale, zero] = used ? job.output.quantization : Quantization();
    const auto quantize = [&, scale = scale, zero = zero](float real) {
        return std::clamp(std::round(real / scale) + static_cast<float>(zero + flip), 0.0F, 255.0F);
    };

    // Quantizing keeps order, so clamps alone are one clamp of the stored value.
    const bool only_clamps = std::all_of(job.post_ops.begin(), job.post_ops.end(), is_clamp);
    std::array<float, 2> bounds = {0, 255};
    for (const PostOp& step : job.post_ops) {
        if (!only_clamps || step.kind() == PostOp::Kind::identity) continue;
        const float high = step.kind() == PostOp::Kind::relu    ? HUGE_VALF
                           : step.kind() == PostOp::Kind::relu6 ? 6
                                                                : step.parameter(1);
        for (float& bound : bounds) bound = std::clamp(bound, quantize(step.parameter(0)), quantize(high));
    }

    const int64_t columns = job.filter.packed_columns();
    bindings.arrays["requantization"] = {Slot::requantization, {{columns, 1}, {requantization::rows, columns}}};
    bindings.scalars.insert({{"fixed_flip", flip},
                             {"input_zero", used ? job.input.quantization.zero_point + flip : 0},
                             {"output_zero", zero + flip},
                             {"output_lowest", bounds[0]},
                             {"output_highest", bounds[1]},
                             {"output_scale", scale},
                             {"fixed_has_chain", only_clamps ? 0 : 1}});
}

}  // namespace halops::detail
