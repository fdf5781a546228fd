#include "generators/quantization.h"

namespace halops::generators {

using namespace Halide;

// GPUs convert integers to floats slowly. Added to the bits of 1.5 * 2^23, one lands in the mantissa as it is.
Expr as_term(Type sum, const Expr& value, const Expr& zero_point) {
    if (sum.is_int()) return cast<int>(value) - zero_point;
    constexpr int kMagicBits = 0x4b400000;
    return strict_float(
        reinterpret<float>(value.type().is_uint() ? cast<int>(value) | kMagicBits : cast<int>(value) + kMagicBits) -
        reinterpret<float>(zero_point + kMagicBits));
}

Expr QuantizationInputs::stored_zero() const {
    return cast<uint8_t>(input_zero_ ^ flip_);
}

Expr QuantizationInputs::widen_input(Type sum, const Expr& stored) const {
    return as_term(sum, cast<uint32_t>(stored) ^ cast<uint32_t>(flip_), input_zero_);
}

Expr QuantizationInputs::requantize(const Expr& sum, const Expr& bias,
                                    const std::function<Expr(requantization::Row)>& table,
                                    const PostOpInputs& post_ops) const {
    using namespace requantization;
    const auto wide = [](const Expr& value) { return cast<int64_t>(value); };
    const Expr a = (cast<int>(sum) + clamp(bias, ~table(bias_limit), table(bias_limit))) * table(factor);
    const Expr nudge = (wide(table(nudge_high)) << 32) | wide(cast<uint32_t>(table(nudge_low)));
    const Expr product = wide(a) * wide(table(multiplier)) + (wide(a & INT32_MIN) * wide(table(factor) & 1) + nudge);
    const Expr scaled = cast<int>(product >> 32) >> cast<uint32_t>(table(shift));
    const Expr steps = clamp(scaled, lowest_ - output_zero_, highest_ - output_zero_);

    const Expr real = post_ops.apply_activations(cast<float>(steps) * output_scale_);
    const Expr again = clamp(call("halops_round", Int(32), {real / output_scale_}), -output_zero_, 255 - output_zero_);
    return cast<uint8_t>((select(has_chain_, again, steps) + output_zero_) ^ flip_);
}

}  // namespace halops::generators
