// Fully-connected weight conversion: what is computed. A feature's number has two digits, a channel and a position, and
// the two layouts write them in opposite orders. Indices are (output, low digit, high digit, 0).
#include "schedules/fc_weights.h"

#include "generators/access.h"
#include "generators/prelude.h"
#include "schedules/rules.h"

namespace halops::generators {
namespace {

class FcWeights : public Halide::Generator<FcWeights> {
public:
    void configure() {
        const Halide::Type bits = stored_type(parameters_.type);
        input_.set_type(bits);
        output_.set_type(bits);
    }

    void generate() {
        schedules::check_rules(schedules::Family::fc_weights, parameters_);
        auto& [o, low, high, n, source, output] = stages_;
        const Expr inside = low < input_.dim(1).extent() && high < input_.dim(2).extent();
        source(o, low, high, n) = read_if(inside, input_, {o, low, high, n});
        output_(o, low, high, n) = source(o, high, low, n);
        output = output_;
    }

    void schedule() {
        schedules::fc_weights(stages_, {Halide::ImageParam(input_), stages_.output.output_buffer()}, parameters_);
        lowering::add_passes(get_pipeline(), get_target(), prelude());
    }

private:
    schedules::Parameters parameters_;
    Input<Buffer<void, 4>> input_{"input"};
    Output<Buffer<void, 4>> output_{"output"};
    schedules::FcWeightsStages stages_;
};

}  // namespace
}  // namespace halops::generators

HALIDE_REGISTER_GENERATOR(halops::generators::FcWeights, fc_weights)
