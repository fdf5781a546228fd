// The matrix product of pixels by weights, which direct and separable convolution share.
#pragma once

#include "generators/filter.h"
#include "generators/pixel_order.h"
#include "generators/terms.h"
#include "schedules/convolution/convolution.h"

namespace halops::generators {

// Its left side, and what becomes of a sum. `o` is an output channel within its group, and `k` a term of the sum.
struct Product {
    Expr pixel_count() const { return pixels.count(); }
    Expr column(const Expr& o, const Expr& group) const { return group * filter.packed.group_columns() + o; }
    Arithmetic::Constants constants(const Expr& o, const Expr& group) const {
        return filter.packed.constants(column(o, group));
    }
    // From a sum of products to the value that is stored.
    Expr finish(const Expr& sum, const Expr& o, const Expr& pixel, const Expr& group) const;
    Expr write(const Expr& value, const Expr& o, const Expr& pixel, const Expr& group) const;

    const Filter& filter;
    const Terms& terms;
    const PixelOrder& pixels;
    GroupChannels outputs;
    Expr groups = {};  // Undefined if there is always one.
    std::function<Expr(const Expr& k, const Expr& pixel, const Expr& group)> patch = {};
};

// Given the stage `patch`, defines the rest, and the launch over them.
void multiply_patches(Kernel& kernel, schedules::ConvolutionStages& stages, const Product& product);

}  // namespace halops::generators
