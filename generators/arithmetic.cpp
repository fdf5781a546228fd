#include "generators/arithmetic.h"

#include <limits>

#include "generators/requantize.h"

namespace halops::generators {

using namespace Halide;

namespace {

// f32 and f16 are both multiplied and added in f32.
Arithmetic in_floats(DataType type, bool compensated) {
    Arithmetic floats;
    floats.packed_weight = floats.packed_bias = stored_type(type);
    floats.padding = 0;
    floats.input = floats.weight = floats.start = [type](const Expr& stored) { return widen(type, stored); };
    floats.finish = [](const Expr& sum) { return sum; };
    floats.add_products = [compensated](const Func& sum, const std::vector<Var>& at, const Expr& start, const Expr& a,
                                        const Expr& b) { return add_up(sum, at, start, a * b, compensated); };
    return floats;
}

// Weights are packed in 16 bits, less their zero point. The input's is subtracted as it is widened, which keeps padded
// taps exact with one bias for every pixel. That bias is added last, as the sum may saturate with it.
Arithmetic in_integers() {
    const Expr zero = Kernel::scalar("input_zero");
    Arithmetic integers = in_floats(DataType::f32, false);
    integers.packed_weight = Int(16);
    integers.packed_bias = Int(32);
    integers.padding = zero ^ sign_flip();
    integers.input = [zero](const Expr& stored) { return (cast<int>(stored) ^ sign_flip()) - zero; };
    integers.weight = [](const Expr& stored) { return cast<int>(stored); };
    integers.start = [](const Expr& /*bias*/) { return Expr(0); };
    return integers;
}

// Up to 64 products of 8-bit values add up exactly in f32, which GPUs multiply twice as fast as integers. They convert
// between the two slowly; but added to 1.5 * 2^23, a small integer lies in the mantissa as it is.
Arithmetic integers_in_floats() {
    constexpr int kOffsetBits = 0x4b400000;
    const auto less = [](const Expr& bits, const Expr& zero) {
        return strict_float(reinterpret<float>(bits) - reinterpret<float>(zero + kOffsetBits));
    };
    Arithmetic exact = in_integers();
    exact.input = [less](const Expr& stored) {
        return less(cast<int>(stored) ^ (sign_flip() | kOffsetBits), Kernel::scalar("input_zero"));
    };
    exact.weight = [less](const Expr& stored) { return less(cast<int>(stored) + kOffsetBits, 0); };
    exact.start = [](const Expr& /*bias*/) { return Expr(0x1.8p23F); };
    exact.finish = [](const Expr& sum) { return reinterpret<int>(sum) - kOffsetBits; };
    return exact;
}

}  // namespace

Arithmetic Arithmetic::of(const Parameters& parameters) {
    if (parameters.is_float()) return in_floats(parameters.type, parameters.tile.compensated);
    const int side = parameters.tile.kernel;
    return side > 0 && side * side <= 64 ? integers_in_floats() : in_integers();
}

Expr add_up(const Func& sum, const std::vector<Var>& at, const Expr& start, const Expr& term, bool compensated) {
    if (!compensated) {
        sum(at) = start;
        sum(at) += term;
        return sum(at);
    }
    sum(at) = {start, 0.0F};
    const Expr total = sum(at)[0];
    const Expr corrected = strict_float(term - sum(at)[1]);
    const Expr next = strict_float(total + corrected);
    const Expr excess = strict_float((next - total) - corrected);
    // An infinite sum must stay so.
    sum(at) = {next, select(abs(excess) < std::numeric_limits<float>::max(), excess, 0.0F)};
    return sum(at)[0];
}

}  // namespace halops::generators
