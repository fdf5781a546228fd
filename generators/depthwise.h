// Depthwise convolution: what is computed. Indices are (channel, x, y, batch).
#pragma once

#include <functional>

#include "generators/summation.h"
#include "generators/window.h"
#include "schedules/depthwise.h"

namespace halops::generators {

// Each takes an output channel first.
struct DepthwiseReads {
    std::function<Expr(Expr c, Expr x, Expr y, Expr n)> input;
    std::function<Expr(Expr c, Expr tap)> weight;
    std::function<Expr(Expr c)> bias;
};

// Defines the stages up to the sum, and returns the sum with its bias.
inline Expr depthwise(schedules::DepthwiseStages& stages, const Window& window, const DepthwiseReads& read,
                      bool compensated) {
    auto& [c, x, y, n, tap, source, filter, sum, result] = stages;
    tap = RDom(0, window.x.size, 0, window.y.size, "tap");
    source(c, x, y, n) = read.input(c, x, y, n);
    filter(c, x, y) = read.weight(c, y * window.x.size + x);

    const Expr term = source(c, window.x(x, tap.x), window.y(y, tap.y), n) * filter(c, tap.x, tap.y);
    return accumulate(sum, {c, x, y, n}, read.bias(c), term, compensated);
}

}  // namespace halops::generators
