// The constants that scale each output channel's 8-bit sum. The runtime writes this table and the generators read it.
//
// The contract rounds twice: h = (a Q + 2^30) >> 31, then h / 2^s with ties away from zero. Both floors nest, so for
// s >= 1 that is one 64-bit product, whose high word is shifted by s - 1:
//     (a Q + 2^30 + 2^(30 + s) - (a < 0 ? 2^31 : 0)) >> (31 + s)
// With no shift to the right, `a` is doubled once more, and the nudge is 2^31 whatever its sign.
#pragma once

namespace halops::requantization {

enum Row {
    limit,       // A sum, with its bias, saturates here: past it the output does too, or 32 bits overflow.
    factor,      // What the sum is multiplied by first; 1 exactly when s >= 1.
    multiplier,  // Q
    nudge_low,
    nudge_high,
    shift,
    ratio,  // The bits of the f32 that all the above stand for, which `Precision::fast` may multiply by instead.
    rows,
};

}  // namespace halops::requantization
