// Direct convolution: what is computed. It is a matrix product, whose left side is the patch of input under each output
// pixel, read in place. `o` is an output channel within its group, and `k` a term of the sum.
#include "generators/convolution.h"

#include "generators/window.h"

namespace halops::generators {

void multiply_patches(Kernel& kernel, schedules::ConvolutionStages& stages, const Filter& filter, const Terms& terms,
                      const PixelOrder& pixels, const Expr& groups) {
    auto& [o, k, pixel, group, term, patch, weight, sum, result, store] = stages;
    const Arithmetic& arithmetic = filter.arithmetic;
    const GroupChannels outputs(kernel, "out_per_group", filter.output.lanes());
    const Expr column = group * filter.packed.group_columns() + o;
    const auto [x, y, n] = pixels.position(pixel);
    const Tensor::At at = {outputs.in_tensor(o, group), x, y, n};
    const Expr inside = outputs.has(o) && pixels.is_in_output(pixel);

    // Both factors are zero where there is no term: a zero weight alone would not cancel an Inf or a NaN.
    term = terms.all;
    weight(o, k, group) = filter.packed.weight(column, terms.row(k), terms.has_row(k));
    // The bias comes last, so that it need not wait in registers, or be added by each slice of the sum.
    const auto constants = filter.packed.constants(column);
    const Expr bias = arithmetic.start(constants);
    const Expr products = arithmetic.add_products(sum, {o, pixel, group}, cast(bias.type(), 0), patch(term, pixel, group), weight(o, term, group), constants);
    result(o, pixel, group) = filter.finish(products + bias, column, at, inside);
    store(o, pixel, group) = filter.output.write_if(inside, at, result(o, pixel, group));

    kernel.launch_over(store, {outputs.count(), pixels.count(), groups});
}

namespace {

void convolution(Kernel& kernel, const Parameters& parameters) {
    schedules::check_convolution(parameters);
    const Filter filter(kernel, parameters, 4, contract::block_columns(parameters.tile));
    const Window window(kernel, parameters.tile);
    const Terms terms(kernel, parameters.tile, filter, window.x.size, window.y.size,
                      Kernel::scalar("fixed_one_tap") != 0);
    const PixelOrder pixels(kernel, filter.output, parameters.tile);
    schedules::ConvolutionStages stages;
    const Var k = stages.k, pixel = stages.pixel, group = stages.group;

    const auto [x, y, n] = pixels.position(pixel);
    stages.patch(k, pixel, group) = filter.padded({terms.channels.in_tensor(terms.channel(k), group),
                                                   window.x(x, terms.tap_x(k)), window.y(y, terms.tap_y(k)), n},
                                                  terms.has(k));
    multiply_patches(kernel, stages, filter, terms, pixels, Kernel::scalar("groups"));

    schedules::convolution(kernel, stages, parameters);
}

const Generator kConvolution("conv", convolution);

}  // namespace
}  // namespace halops::generators
