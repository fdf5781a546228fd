// The direct convolution operator: its algorithm, reading each patch of the input in place.
#include "generators/convolution.h"

#include "generators/prelude.h"
#include "schedules/rules.h"

namespace halops::generators {
namespace {

class Convolution : public ConvolutionGenerator<Convolution> {
public:
    void generate() {
        schedules::check_rules(schedules::Family::conv, parameters_);
        const Window taps = window_.any();
        convolve({taps.x.size, taps.y.size, one_tap_, groups_},
                 [&](auto channel, auto tap_x, auto tap_y, auto pixel, auto wanted) {
                     const auto [x, y, n] = pixel_order().position(pixel);
                     return padded(channel, taps.x(x, tap_x), taps.y(y, tap_y), n, wanted);
                 });
    }

    void schedule() {
        schedules::convolution(stages_, buffers(), parameters_);
        lowering::add_passes(get_pipeline(), get_target(), prelude(), {true, schedules::steps_per_block(parameters_)});
    }

private:
    Input<int> groups_{"groups"};
    Input<bool> one_tap_{"fixed_one_tap"};
};

}  // namespace
}  // namespace halops::generators

HALIDE_REGISTER_GENERATOR(halops::generators::Convolution, conv)
