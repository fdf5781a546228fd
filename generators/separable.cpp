// The separable operator: a 1x1 convolution whose input is a depthwise convolution's activated result.
#include "schedules/separable.h"

#include "generators/convolution.h"
#include "generators/depthwise.h"
#include "generators/prelude.h"
#include "schedules/rules.h"

namespace halops::generators {
namespace {

class Separable : public ConvolutionGenerator<Separable> {
public:
    void configure() {
        ConvolutionGenerator::configure();
        depthwise_weights_.set_type(stored_type(type()));
        depthwise_bias_.set_type(stored_type(type()));
    }

    void generate() {
        schedules::check_rules(schedules::Family::separable, parameters_);
        const Tile tile = parameters_.tile();
        const Window taps = window();
        const PixelOrder pixels = pixel_order();
        const Expr multiplier = tile.aligned_input ? Expr(1) : multiplier_;
        add_requirement(multiplier == multiplier_);

        // To the depthwise stage, each patch of output pixels is a small image of its own.
        const auto has_quad = [&](const Expr& c) { return c / 4 < (in_per_group_ + 3) / 4; };
        const auto input = [&](auto c, auto x, auto y, auto patch) {
            const auto [left, top, n] = pixels.corner(patch);
            return padded(c / multiplier, left * taps.x.stride + x, top * taps.y.stride + y, n,
                          (tile.aligned_input ? has_quad(c) : c < in_per_group_) && patch < pixels.patches());
        };
        const DepthwiseReads reads = {
            input,
            [&](auto c, auto tap) {
                return widen(type(), read_if(has_quad(c), depthwise_weights_, {c, tap}));
            },
            [&](auto c) { return widen(type(), read_if(has_quad(c), depthwise_bias_, {c})); }};
        const Expr total = depthwise(first_, taps, reads, tile.compensated);
        first_.result(first_.c, first_.x, first_.y, first_.n) = mid_ops_.apply(total);

        convolve({1, 1, Halide::cast<bool>(true), std::nullopt},
                 [&](auto channel, auto, auto, auto pixel, auto wanted) {
                     const auto [column, row, patch] = pixels.in_patch(pixel);
                     return select(wanted, first_.result(channel, column, row, patch), 0.0F);
                 });
    }

    void schedule() {
        schedules::Buffers all = buffers();
        all.packed.insert(all.packed.end(),
                          {Halide::ImageParam(depthwise_weights_), Halide::ImageParam(depthwise_bias_)});
        schedules::separable(first_, stages_, all, parameters_);
        lowering::add_passes(get_pipeline(), get_target(), prelude(), {false, schedules::steps_per_block(parameters_)});
    }

private:
    Input<Buffer<void, 2>> depthwise_weights_{"depthwise_weights"};  // The other weights are the 1x1 stage's.
    Input<Buffer<void, 1>> depthwise_bias_{"depthwise_bias"};
    Input<int> multiplier_{"multiplier"};
    ChainInputs mid_ops_{"mid"};
    schedules::DepthwiseStages first_;
};

}  // namespace
}  // namespace halops::generators

HALIDE_REGISTER_GENERATOR(halops::generators::Separable, separable)
