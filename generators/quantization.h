// 8-bit arithmetic, as docs/operators.md defines it. One variant serves u8 and s8: flipping a signed value's top bit
// makes it unsigned, with a zero point 128 higher.
#pragma once

#include <functional>

#include "generators/post_ops.h"
#include "contract/requantization_table.h"

namespace halops::generators {

// A whole number of at most 22 bits, less `zero_point`, as the type of a sum.
Expr as_term(Halide::Type sum, const Expr& value, const Expr& zero_point = 0);

// What a sum starts from. A float sum must stay under 2^22 in magnitude: 64 terms.
Expr empty_sum(Halide::Type sum);

class QuantizationInputs {
public:
    // What a tap outside the input reads.
    Expr stored_zero() const;
    Expr widen_input(Halide::Type sum, const Expr& stored) const;

    // From a sum to the stored output. `table` reads the channel's constants.
    Expr requantize(const Expr& sum, const Expr& bias, const std::function<Expr(requantization::Row)>& table,
                    const PostOpInputs& post_ops) const;

private:
    Halide::GeneratorInput<int> flip_{"fixed_flip"}, input_zero_{"input_zero"}, output_zero_{"output_zero"};
    Halide::GeneratorInput<int> lowest_{"output_lowest"},
        highest_{"output_highest"};  // A chain of clamps is only these.
    Halide::GeneratorInput<bool> has_chain_{"fixed_has_chain"};
    Halide::GeneratorInput<float> output_scale_{"output_scale"};
};

}  // namespace halops::generators
