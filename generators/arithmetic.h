// How one kind of number is multiplied and added up. The convolutions' algorithms are written once, over this.
#pragma once

#include "generators/tensor.h"

namespace halops::generators {

struct Arithmetic {
    static Arithmetic of(const Parameters& parameters);

    Halide::Type packed_weight, packed_bias;  // As they lie in memory.
    Expr padding;                             // The stored input that means zero.

    // From what is stored to a factor of a product.
    std::function<Expr(Expr)> input, weight;
    // What a sum starts from, given its bias; and the finished sum, as an f32 or in 8-bit an s32.
    std::function<Expr(Expr)> start, finish;
    // Defines `sum(at)` as `start` plus the products over their reduction domain, and returns it.
    std::function<Expr(const Func& sum, const std::vector<Var>& at, Expr start, Expr input, Expr weight)> add_products;
};

// Defines `sum(at)` as `start` plus `term` over its reduction domain, and returns it. A plain f32 sum of many thousand
// terms drifts past the allowed error; a compensated one (Kahan's) also keeps what each addition rounded away.
Expr add_up(const Func& sum, const std::vector<Var>& at, const Expr& start, const Expr& term, bool compensated = false);

}  // namespace halops::generators
