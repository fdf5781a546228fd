// Depthwise convolution: what is computed. Indices are (channel, x, y, batch).
#include "schedules/depthwise.h"

#include "generators/filter_generator.h"

namespace halops::generators {
namespace {

class Depthwise : public FilterGenerator<Depthwise> {
public:
    void generate() {
        const Tile tile = parameters_.tile();
        const Window window = tile.kernel != 0 ? window_.fixed(tile.kernel, tile.stride) : window_.any();
        const Expr multiplier = tile.aligned_input ? Expr(1) : multiplier_;
        if (tile.kernel != 0) add_requirement(window_.is_fixed(tile.kernel, tile.stride));
        add_requirement(multiplier == multiplier_);

        auto& [c, x, y, n, tap, source, filter, sum, result, output] = stages_;
        tap = RDom(0, window.x.size, 0, window.y.size, "tap");

        const Expr always = Halide::cast<bool>(true);
        source(c, x, y, n) = padded(c / multiplier, x, y, n, always);
        filter(c, x, y) = weight(c, y * window.x.size + x, always);

        const Expr term = source(c, window.x(x, tap.x), window.y(y, tap.y), n) * filter(c, tap.x, tap.y);
        const Expr total = accumulate(sum, {c, x, y, n}, bias(c, always), term, tile.compensated);

        const Expr inside = x < output_.dim(1).extent() && y < output_.dim(2).extent();
        result(c, x, y, n) = finish(total, c, always, {c, x, y, n}, inside);
        output_(c, x, y, n) = result(c, x, y, n);
        output = output_;
    }

    void schedule() {
        schedules::depthwise(stages_, buffers(), parameters_);
        lowering::add_passes(get_pipeline());
    }

private:
    Input<int> multiplier_{"multiplier"};
    schedules::DepthwiseStages stages_;
};

}  // namespace
}  // namespace halops::generators

HALIDE_REGISTER_GENERATOR(halops::generators::Depthwise, depthwise)
