#include "generators/quantization.h"

namespace halops::generators {

using namespace Halide;

namespace {

// GPUs convert between integers and floats slowly. Added to 1.5 * 2^23, a small integer lies in the mantissa as it is.
constexpr float kMagic = 0x1.8p23F;
constexpr int kMagicBits = 0x4b400000;

Expr as_integer(const Expr& sum) {
    return sum.type().is_int() ? sum : reinterpret<int>(sum) - kMagicBits;
}

}  // namespace

Expr as_term(Type sum, const Expr& value, const Expr& zero_point) {
    if (sum.is_int()) return cast<int>(value) - zero_point;
    const Expr bits = value.type().is_uint() ? cast<int>(value) | kMagicBits : cast<int>(value) + kMagicBits;
    return strict_float(reinterpret<float>(bits) - reinterpret<float>(zero_point + kMagicBits));
}

Expr empty_sum(Type sum) {
    return sum.is_int() ? Expr(0) : Expr(kMagic);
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
    // The sum's bounds depend on the channel alone, so a tile's pixels share them.
    const auto less_bias = [&](const Expr& bound) { return call("sub_sat", Int(32), {bound, bias}); };
    const Expr bounded = call("clamp", Int(32), {as_integer(sum), less_bias(~table(limit)), less_bias(table(limit))});
    const Expr a = (bounded + bias) * table(factor);
    const Expr nudge = (wide(table(nudge_high)) << 32) | wide(cast<uint32_t>(table(nudge_low)));
    const Expr product = wide(a) * wide(table(multiplier)) + (wide(a & INT32_MIN) * wide(table(factor) & 1) + nudge);
    const Expr scaled = cast<int>(product >> 32) >> cast<uint32_t>(table(shift));
    const Expr steps = clamp(scaled, lowest_ - output_zero_, highest_ - output_zero_);

    const Expr real = post_ops.apply_activations(cast<float>(steps) * output_scale_);
    const Expr again = clamp(call("halops_round", Int(32), {real / output_scale_}), -output_zero_, 255 - output_zero_);
    return cast<uint8_t>((select(has_chain_, again, steps) + output_zero_) ^ flip_);
}

}  // namespace halops::generators
