// From an 8-bit convolution's sum to its stored output, as docs/operators.md defines it.
#pragma once

#include "contract/requantization_table.h"
#include "generators/generator.h"

namespace halops::generators {

// One variant serves u8 and s8: flipping a signed value's top bit makes it unsigned, with a zero point 128 higher.
inline Expr sign_flip() {
    return Kernel::scalar("fixed_flip");
}

// `table` reads the channel's constants.
Expr requantize(Kernel& kernel, const Expr& sum, const Expr& bias,
                const std::function<Expr(requantization::Row)>& table);

}  // namespace halops::generators
