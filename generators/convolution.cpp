// Direct convolution: what is computed. It is a matrix product whose left side, the input patch under each output
// pixel, is read in place. Channels go in fours: channel = 4 * quad + lane. Pixels count through the whole batch.
#include "schedules/convolution.h"

#include "generators/filter_generator.h"

namespace halops::generators {
namespace {

class Convolution : public FilterGenerator<Convolution> {
public:
    void generate() {
        const Tile tile = parameters_.tile();
        const Window window = window_.any();
        auto& [lane, quad, pixel, group, term_lane, term_quad, term, element, patch, filter, sum, result, output] =
            stages_;

        // The terms of a sum run over the taps, and within a tap over the quads of the group's input channels.
        const Expr in_quads = (in_per_group_ + 3) / 4;
        const Expr out_quads = (out_per_group_ + 3) / 4;
        const Expr term_quads = window.x.size * window.y.size * in_quads;
        const Expr tap = select(one_tap_, 0, term_quad / in_quads);
        const Expr k = (term_quad - tap * in_quads) * 4 + term_lane;
        const Expr is_term = term_quad < term_quads && (tile.aligned_input ? cast<bool>(true) : k < in_per_group_);
        const Expr tap_y = select(one_tap_, 0, term_quad / (in_quads * window.x.size));
        const Expr tap_x = tap - tap_y * window.x.size;

        const auto [x, y, n] = position(pixel);
        patch(term_lane, term_quad, pixel, group) =
            padded(first_channel(group, in_per_group_, tile.aligned_input) + k, window.x(x, tap_x), window.y(y, tap_y),
                   n, is_term && pixel < pixels());

        // Both factors are zero past the last term: a zero weight alone would not cancel an Inf or a NaN.
        const Expr column = (group * out_quads + quad) * 4 + lane;
        const Expr row = tile.aligned_input ? term_quad * 4 + term_lane : tap * in_per_group_ + k;
        filter(lane, quad, term_lane, term_quad, group) = weight(column, row, is_term && quad < out_quads);

        const int step = tile.depth / 4 * tile.slices;
        term = RDom(0, 4, 0, (term_quads + step - 1) / step * step, "term");
        const Expr product = patch(term.x, term.y, pixel, group) * filter(lane, quad, term.x, term.y, group);
        const Expr total = accumulate(sum, {lane, quad, pixel, group}, cast(sum_type(), 0), product, tile.compensated);

        const auto channel = [&](const Expr& of_lane, const Expr& of_quad, const Expr& of_group) {
            return first_channel(of_group, out_per_group_, tile.aligned_output) + of_quad * 4 + of_lane;
        };
        const Expr is_channel = tile.aligned_output ? quad < out_quads : quad * 4 + lane < out_per_group_;
        result(lane, quad, pixel, group) =
            finish(total + bias(column, quad < out_quads), column, quad < out_quads,
                   {channel(lane, quad, group), x, y, n}, is_channel && pixel < pixels());

        // Each element of the product goes to its place in the output. Halide folds indices only if it sees
        // that extents are positive.
        element = RDom(0, 4, 0, max(out_quads, 1), 0, max(pixels(), 1), 0, max(groups_, 1), "element");
        if (!tile.aligned_output) element.where(element.y * 4 + element.x < out_per_group_);
        const auto [to_x, to_y, to_n] = position(element.z);
        output_(lane, quad, pixel, group) = Halide::undef(stored_type(type()));
        output = output_;
        output(promised_inside(output.output_buffer(), {channel(element.x, element.y, element.w), to_x, to_y, to_n})) =
            result(element.x, element.y, element.z, element.w);

        if (tile.aligned_input) add_requirement(in_per_group_ % 4 == 0);
        if (tile.aligned_output) add_requirement(out_per_group_ % 4 == 0);
    }

    void schedule() {
        schedules::convolution(stages_, buffers(), parameters_);
        lowering::add_passes(get_pipeline(), schedules::steps_per_block(parameters_));
    }

private:
    Expr pixels() { return width_ * height_ * batch_; }

    std::array<Expr, 3> position(const Expr& pixel) {
        const Expr line = pixel / width_;
        const Expr image = pixel / (width_ * height_);
        return {pixel - line * width_, line - image * height_, image};
    }

    // An aligned one is written so that Halide sees the multiple of four.
    static Expr first_channel(const Expr& group, const Expr& per_group, bool aligned) {
        return aligned ? group * (per_group / 4) * 4 : group * per_group;
    }

    Input<int> groups_{"groups"}, in_per_group_{"in_per_group"}, out_per_group_{"out_per_group"};
    Input<int> width_{"output_width"}, height_{"output_height"}, batch_{"batch"};
    Input<bool> one_tap_{"fixed_one_tap"};    // Whether the kernel is 1x1.
    Input<bool> long_sum_{"fixed_long_sum"};  // Whether to add the terms up in blocks.
    schedules::ConvolutionStages stages_;
};

}  // namespace
}  // namespace halops::generators

HALIDE_REGISTER_GENERATOR(halops::generators::Convolution, conv)
