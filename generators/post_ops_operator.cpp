// A post-op chain on its own: what is computed. Indices are (channel, x, y, batch).
#include "generators/post_ops.h"
#include "generators/prelude.h"
#include "schedules/elementwise.h"
#include "schedules/rules.h"

namespace halops::generators {
namespace {

class PostOpsOperator : public Halide::Generator<PostOpsOperator> {
public:
    void configure() {
        input_.set_type(stored_type(parameters_.type));
        output_.set_type(stored_type(parameters_.type));
        post_ops_.set_type(parameters_.type);
    }

    void generate() {
        schedules::check_rules(schedules::Family::post_ops, parameters_);
        const Var c("c"), x("x"), y("y"), n("n");
        const Expr value = widen(parameters_.type, input_(c, x, y, n));
        output_(c, x, y, n) = narrow(parameters_.type, post_ops_.apply(value, {c, x, y, n}, Halide::cast<bool>(true)));
    }

    void schedule() {
        const schedules::Buffers buffers{Halide::ImageParam(input_),
                                         Func(output_).output_buffer(),
                                         {},
                                         post_ops_.aligned_operands(),
                                         post_ops_.strided_operands()};
        schedules::elementwise(output_, buffers, parameters_);
        lowering::add_passes(get_pipeline(), get_target(), prelude());
    }

private:
    schedules::Parameters parameters_;
    Input<Buffer<void, 4>> input_{"input"};
    PostOpInputs post_ops_;
    Output<Buffer<void, 4>> output_{"output"};
};

}  // namespace
}  // namespace halops::generators

HALIDE_REGISTER_GENERATOR(halops::generators::PostOpsOperator, post_ops)
