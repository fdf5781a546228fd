// The matrix product of pixels by weights, which the convolutions share with the product of two tensors.
#pragma once

#include "generators/filter.h"
#include "generators/pixel_order.h"
#include "generators/terms.h"
#include "schedules/convolution/convolution.h"

namespace halops::generators {

// Its two sides, and what becomes of a sum. `o` is an output channel within its group, and `k` a term of the sum.
struct Product {
    Arithmetic arithmetic;
    Expr outputs, pixels;
    Expr steps;        // Of the schedule's loop over the terms.
    Expr groups = {};  // Undefined if there is always one.

    // Both factors are zero where there is no term: a zero weight alone would not cancel an Inf or a NaN.
    std::function<Expr(const Expr& k, const Expr& pixel, const Expr& group)> patch = {};
    std::function<Expr(const Expr& o, const Expr& k, const Expr& group)> weight = {};
    // For matrix units: the word at a place in the chunk that starts at term `k`, in one of the group's blocks of
    // columns.
    std::function<Expr(const Expr& place, const Expr& k, const Expr& block, const Expr& group)> in_chunk = {};
    std::function<Arithmetic::Constants(const Expr& o, const Expr& group)> constants = {};
    // From a sum of products to the value that is stored, and from that to its write.
    std::function<Expr(const Expr&value, const Expr&o, const Expr&pixel, const Expr&group)> finish = {}, write = {};
};

// Where a pixel lies in the output, and whether it does.
struct OutputPixel {
    Expr x, y, n, group, is_inside;
};

// All but the left side, for a product with a filter's packed weights. It refers to `filter` and `terms`.
Product filter_product(Kernel& kernel, const Filter& filter, const Terms& terms, const Expr& pixels,
                       const std::function<OutputPixel(const Expr& pixel, const Expr& group)>& place);
Product filter_product(Kernel& kernel, const Filter& filter, const Terms& terms, const PixelOrder& pixels);

// Given the stage `patch`, defines the rest, and the launch over them.
void multiply_patches(Kernel& kernel, schedules::ConvolutionStages& stages, const Product& product, const Tile& tile);

// Throws if no schedule of a product takes the parameters.
void check_multiply(const Parameters& parameters);
// Defines and schedules the whole product, on matrix units if the tile says so.
void multiply(Kernel& kernel, const Product& product, const Parameters& parameters);

}  // namespace halops::generators
