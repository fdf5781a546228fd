// Direct convolution: what is computed. It is a matrix product, whose left side is the patch of input under each output
// pixel, read in place.
#include "generators/convolution.h"

#include "generators/fragments.h"
#include "generators/window.h"

namespace halops::generators {

// The bias comes last, so that it need not wait in registers, or be added by each slice of the sum.
Expr Product::finish(const Expr& sum, const Expr& o, const Expr& pixel, const Expr& group) const {
    const auto [x, y, n] = pixels.position(pixel);
    return filter.finish(sum + filter.arithmetic.start(constants(o, group)), column(o, group),
                         {outputs.in_tensor(o, group), x, y, n}, outputs.has(o) && pixels.is_in_output(pixel));
}

Expr Product::write(const Expr& value, const Expr& o, const Expr& pixel, const Expr& group) const {
    const auto [x, y, n] = pixels.position(pixel);
    return filter.output.write_if(outputs.has(o) && pixels.is_in_output(pixel), {outputs.in_tensor(o, group), x, y, n},
                                  value);
}

void multiply_patches(Kernel& kernel, schedules::ConvolutionStages& stages, const Product& product) {
    auto& [o, k, pixel, group, term, patch, weight, sum, result, store] = stages;
    const Arithmetic& arithmetic = product.filter.arithmetic;
    const Expr own = product.groups.defined() ? Expr(group) : 0;
    const Arithmetic::Constants constants = product.constants(o, own);

    // Both factors are zero where there is no term: a zero weight alone would not cancel an Inf or a NaN.
    term = product.terms.all;
    weight(o, k, group) =
        product.filter.packed.weight(product.column(o, own), product.terms.row(k), product.terms.has_row(k));
    const Expr zero = cast(arithmetic.start(constants).type(), 0);
    const Expr products = arithmetic.add_products(sum, {o, pixel, group}, zero, patch(term, pixel, group),
                                                  weight(o, term, group), constants);
    result(o, pixel, group) = product.finish(products, o, pixel, own);
    store(o, pixel, group) = product.write(result(o, pixel, group), o, pixel, own);

    kernel.launch_over(store,
                       {product.outputs.count(), product.pixel_count(), product.groups.defined() ? product.groups : 1});
}

namespace {

void convolution(Kernel& kernel, const Parameters& parameters) {
    (parameters.tile.matrix ? schedules::check_matrix_units : schedules::check_convolution)(parameters);
    const Filter filter(kernel, parameters, 4, contract::block_columns(parameters.tile));
    const Window window(kernel, parameters.tile);
    const Terms terms(kernel, parameters.tile, filter, window.x.size, window.y.size,
                      Kernel::scalar("fixed_one_tap") != 0);
    const PixelOrder pixels(kernel, filter.output, parameters.tile);
    Product product{filter, terms, pixels, {kernel, "out_per_group", filter.output.lanes()}, Kernel::scalar("groups")};
    product.patch = [&](const Expr& k, const Expr& pixel, const Expr& group) {
        const auto [x, y, n] = pixels.position(pixel);
        const Expr channel = terms.channels.in_tensor(terms.channel(k), group);
        return filter.padded({channel, window.x(x, terms.tap_x(k)), window.y(y, terms.tap_y(k)), n}, terms.has(k));
    };

    if (parameters.tile.matrix) {
        schedules::MatrixStages stages;
        multiply_fragments(kernel, stages, product, parameters);
        schedules::matrix_units(kernel, stages, parameters);
    } else {
        schedules::ConvolutionStages stages;
        stages.patch(stages.k, stages.pixel, stages.group) = product.patch(stages.k, stages.pixel, stages.group);
        multiply_patches(kernel, stages, product);
        schedules::convolution(kernel, stages, parameters);
    }
}

const Generator kConvolution("conv", convolution);

}  // namespace
}  // namespace halops::generators
