// How a sum is accumulated.
#pragma once

#include <limits>

#include "generators/access.h"

namespace halops::generators {

// Defines `sum(at)` as `start` plus `term` over the term's reduction domain, and returns it. A plain f32 sum of many
// thousand terms drifts past the allowed error; a compensated one (Kahan's) also keeps what each addition rounded away.
inline Expr accumulate(const Func& sum, const std::vector<Var>& at, const Expr& start, const Expr& term,
                       bool compensated) {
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
    sum(at) = {next,
               select(abs(excess) < std::numeric_limits<float>::max(), excess, 0.0F)};  // An infinite sum must stay so.
    return sum(at)[0];
}

}  // namespace halops::generators
