// The depthwise operator: its algorithm, between the padded input and the post-ops.
#include "generators/depthwise.h"

#include "generators/filter_generator.h"
#include "generators/prelude.h"
#include "schedules/rules.h"

namespace halops::generators {
namespace {

class Depthwise : public FilterGenerator<Depthwise> {
public:
    void generate() {
        schedules::check_rules(schedules::Family::depthwise, parameters_);
        const Tile tile = parameters_.tile();
        const Expr multiplier = tile.aligned_input ? Expr(1) : multiplier_;
        add_requirement(multiplier == multiplier_);

        const Expr always = Halide::cast<bool>(true);
        const DepthwiseReads reads = {
            [&](auto c, auto x, auto y, auto n) { return padded(c / multiplier, x, y, n, always); },
            [&](auto c, auto tap) { return weight(c, tap, always); }, [&](auto c) { return bias(c, always); }};
        const Expr total = depthwise(stages_, window(), reads, tile.compensated);

        const Var c = stages_.c, x = stages_.x, y = stages_.y, n = stages_.n;
        const Expr inside = x < output_.dim(1).extent() && y < output_.dim(2).extent();
        stages_.result(c, x, y, n) = finish(total, c, always, {c, x, y, n}, inside);
        output_(c, x, y, n) = stages_.result(c, x, y, n);
    }

    void schedule() {
        schedules::depthwise(stages_, output_, buffers(), parameters_);
        lowering::add_passes(get_pipeline(), get_target(), prelude());
    }

private:
    Input<int> multiplier_{"multiplier"};
    schedules::DepthwiseStages stages_;
};

}  // namespace
}  // namespace halops::generators

HALIDE_REGISTER_GENERATOR(halops::generators::Depthwise, depthwise)
