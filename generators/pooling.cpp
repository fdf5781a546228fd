// Pooling: what is computed. Indices are (channel, x, y, batch), and all arithmetic is in f32.
#include "schedules/pooling.h"

#include "generators/prelude.h"
#include "generators/summation.h"
#include "generators/window.h"

namespace halops::generators {
namespace {

using Halide::cast;

// NaN if either is. Halide would fold the test away, or fail to print it for vectors, so these are OpenCL's functions.
Expr larger(const Expr& a, const Expr& b) {
    const Expr b_wins = call("isgreater", Halide::Int(32), {b, a}) | call("isnan", Halide::Int(32), {b});
    return call("select", a.type(), {a, b, b_wins});
}

// How many of an output's taps lie from `first` to `last`.
Expr taps_between(const WindowAxis& axis, const Expr& output, const Expr& first, const Expr& last) {
    const auto taps_over = [&](const Expr& length) {
        return cast<int>(cast<uint32_t>(max(length, 0) + axis.dilation - 1) / cast<uint32_t>(axis.dilation));
    };
    return axis.size - taps_over(first - axis(output, 0)) - taps_over(axis(output, axis.size - 1) - last);
}

class Pooling : public Halide::Generator<Pooling> {
public:
    void configure() {
        input_.set_type(stored_type(parameters_.type));
        output_.set_type(stored_type(parameters_.type));
    }

    void generate() {
        const Var c("c"), x("x"), y("y"), n("n");
        const Window window = window_.any();
        const Expr width = input_.dim(1).extent(), height = input_.dim(2).extent();
        const RDom tap(0, window.x.size, 0, window.y.size, "tap");
        const Expr column = window.x(x, tap.x), row = window.y(y, tap.y);
        const Expr inside = within(column, width) && within(row, height);
        const Expr value = to_float(read_if(inside, input_, {c, column, row, n}));

        const Expr lowest = -std::numeric_limits<float>::infinity();
        largest_(c, x, y, n) = lowest;
        largest_(c, x, y, n) = larger(largest_(c, x, y, n), select(inside, value, lowest));

        const Expr total = accumulate(sum_, {c, x, y, n}, 0.0F, select(inside, value, 0.0F), true);
        const Expr count = taps_between(window.x, x, -counted_left_, width - 1 + counted_right_) *
                           taps_between(window.y, y, -counted_top_, height - 1 + counted_bottom_);

        output_(c, x, y, n) = to_stored(select(is_max_, largest_(c, x, y, n), total / cast<float>(count)));
    }

    void schedule() {
        schedules::pooling({largest_, sum_}, output_, {Halide::ImageParam(input_), Func(output_).output_buffer()},
                           parameters_);
        lowering::add_passes(get_pipeline(), get_target(), prelude());
    }

private:
    // An 8-bit value counts in steps from its zero point. One variant serves u8 and s8: see quantization.h.
    Expr to_float(const Expr& stored) {
        if (parameters_.type.value() != DataType::u8) return widen(parameters_.type, stored);
        return cast<float>((cast<int>(stored) ^ flip_) - input_zero_);
    }

    Expr to_stored(const Expr& value) {
        if (parameters_.type.value() != DataType::u8) return narrow(parameters_.type, value);
        const Expr steps = call("halops_round", Halide::Int(32), {clamp(value * rescale_, -256.0F, 256.0F)});
        return cast<uint8_t>(clamp(steps + output_zero_, 0, 255) ^ flip_);
    }

    schedules::Parameters parameters_;
    Input<Buffer<void, 4>> input_{"input"};
    WindowInputs window_;
    Input<bool> is_max_{"fixed_is_max"};  // Only the reduction that it picks is computed.
    // How much padding an average counts.
    Input<int> counted_top_{"counted_top"}, counted_bottom_{"counted_bottom"};
    Input<int> counted_left_{"counted_left"}, counted_right_{"counted_right"};
    Input<int> flip_{"fixed_flip"}, input_zero_{"input_zero"}, output_zero_{"output_zero"};
    Input<float> rescale_{"rescale"};
    Output<Buffer<void, 4>> output_{"output"};
    Func largest_{"largest"}, sum_{"sum"};
};

}  // namespace
}  // namespace halops::generators

HALIDE_REGISTER_GENERATOR(halops::generators::Pooling, pool)
