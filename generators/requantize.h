// From an 8-bit convolution's sum to its stored output, as docs/operators.md defines it.
#pragma once

#include "generators/arithmetic.h"

namespace halops::generators {

// One variant serves u8 and s8: flipping a signed value's top bit makes it unsigned, with a zero point 128 higher.
inline Expr sign_flip() {
    return Kernel::scalar("fixed_flip");
}

// GPUs convert between integers and floats slowly. Added to this, a small integer lies in the mantissa as it is.
constexpr float kFloatOffset = 0x1.8p23F;
constexpr int kFloatOffsetBits = 0x4b400000;

// The sum is an s32, without its bias.
Expr requantize(Kernel& kernel, const Expr& sum, const Arithmetic::Constants& of);
// The sum is an f32, with its bias. The result is within 1 of the other's, and the post-ops are all clamps.
Expr requantize_in_f32(Kernel& kernel, const Expr& sum, const Arithmetic::Constants& of);

}  // namespace halops::generators
