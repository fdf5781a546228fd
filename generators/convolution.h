// Direct convolution: what is computed. It is a matrix product whose left side is the input patch under each output
// pixel. Channels go in fours: channel = 4 * quad + lane.
#pragma once

#include "generators/filter_generator.h"
#include "generators/pixel_order.h"
#include "schedules/convolution.h"

namespace halops::generators {

template <class Derived>
class ConvolutionGenerator : public FilterGenerator<Derived> {
protected:
    // The value that a tap of an output pixel reads, or zero if it is not `wanted`.
    using ReadInput = std::function<Expr(Expr channel, Expr tap_x, Expr tap_y, Expr pixel, Expr wanted)>;

    struct Extents {
        Expr kernel_x, kernel_y;
        Expr one_tap;  // Whether the kernel is 1x1, as a constant by the time the driver compiles.
        std::optional<Expr> groups;
    };

    PixelOrder pixel_order() {
        const Tile tile = this->parameters_.tile();
        return {width_, height_, batch_, tile.patch_columns, tile.patch_rows};
    }

    void convolve(const Extents& extents, const ReadInput& read_input) {
        const Tile tile = this->parameters_.tile();
        const PixelOrder pixels = pixel_order();
        auto& [lane, quad, pixel, group, term_lane, term_quad, term, element, patch, filter, sum, result, output] =
            stages_;

        const auto in_group = [&](const Expr& index) { return extents.groups ? index : 0; };

        // The terms of a sum run over the taps, and within a tap over the quads of the group's input channels.
        const Expr in_quads = (in_per_group_ + 3) / 4;
        const Expr out_quads = (out_per_group_ + 3) / 4;
        const Expr term_quads = extents.kernel_x * extents.kernel_y * in_quads;
        const Expr tap = select(extents.one_tap, 0, term_quad / in_quads);
        const Expr k = (term_quad - tap * in_quads) * 4 + term_lane;
        const Expr is_term =
            term_quad < term_quads && (tile.aligned_input ? Halide::cast<bool>(true) : k < in_per_group_);
        const Expr tap_y = select(extents.one_tap, 0, term_quad / (in_quads * extents.kernel_x));
        const Expr tap_x = tap - tap_y * extents.kernel_x;
        patch(term_lane, term_quad, pixel, group) =
            read_input(first_channel(in_group(group), in_per_group_, tile.aligned_input) + k, tap_x, tap_y, pixel,
                       is_term && pixel < pixels.count());

        // Both factors are zero past the last term: a zero weight alone would not cancel an Inf or a NaN.
        const Expr column = (in_group(group) * out_quads + quad) * 4 + lane;
        const Expr row = tile.aligned_input ? term_quad * 4 + term_lane : tap * in_per_group_ + k;
        filter(lane, quad, term_lane, term_quad, group) = this->weight(column, row, is_term && quad < out_quads);

        const int step = tile.depth / 4 * tile.slices;
        term = RDom(0, 4, 0, (term_quads + step - 1) / step * step, "term");
        const Expr product = patch(term.x, term.y, pixel, group) * filter(lane, quad, term.x, term.y, group);
        const Expr total =
            accumulate(sum, {lane, quad, pixel, group}, cast(this->sum_type(), 0), product, tile.compensated);

        const auto channel = [&](const Expr& of_lane, const Expr& of_quad, const Expr& of_group) {
            return first_channel(in_group(of_group), out_per_group_, tile.aligned_output) + of_quad * 4 + of_lane;
        };
        const auto [x, y, n] = pixels.position(pixel);
        const Expr is_channel = tile.aligned_output ? quad < out_quads : quad * 4 + lane < out_per_group_;
        result(lane, quad, pixel, group) = this->finish(
            total + this->bias(column, quad < out_quads), column, quad < out_quads,
            {channel(lane, quad, group), x, y, n}, is_channel && pixel < pixels.count() && pixels.is_in_image(pixel));

        // Each element of the product goes to its place in the output. Halide folds indices only if it sees
        // that extents are positive.
        element = RDom(0, 4, 0, max(out_quads, 1), 0, max(pixels.count(), 1), 0, max(extents.groups.value_or(1), 1),
                       "element");
        if (!tile.aligned_output) element.where(element.y * 4 + element.x < out_per_group_);
        if (pixels.can_overhang()) element.where(pixels.is_in_image(element.z));
        const auto [to_x, to_y, to_n] = pixels.position(element.z);
        this->output_(lane, quad, pixel, group) = Halide::undef(stored_type(this->type()));
        output = this->output_;
        output(promised_inside(output.output_buffer(), {channel(element.x, element.y, element.w), to_x, to_y, to_n})) =
            result(element.x, element.y, element.z, element.w);

        if (tile.aligned_input) this->add_requirement(in_per_group_ % 4 == 0);
        if (tile.aligned_output) this->add_requirement(out_per_group_ % 4 == 0);
    }

    schedules::ConvolutionStages stages_;
    Halide::GeneratorInput<int> in_per_group_{"in_per_group"};

private:
    // An aligned one is written so that Halide sees the multiple of four.
    static Expr first_channel(const Expr& group, const Expr& per_group, bool aligned) {
        return aligned ? group * (per_group / 4) * 4 : group * per_group;
    }

    Halide::GeneratorInput<int> out_per_group_{"out_per_group"};
    Halide::GeneratorInput<int> width_{"output_width"}, height_{"output_height"}, batch_{"batch"};
    Halide::GeneratorInput<bool> long_sum_{"fixed_long_sum"};  // Whether to add the terms up in blocks.
};

}  // namespace halops::generators
