// The inputs and output that depthwise and direct convolution share.
#pragma once

#include "generators/post_ops.h"
#include "generators/summation.h"
#include "generators/window.h"
#include "schedules/parameters.h"

namespace halops::generators {

template <class Derived>
class FilterGenerator : public Halide::Generator<Derived> {
public:
    void configure() {
        const Halide::Type stored = stored_type(type());
        input_.set_type(stored);
        weights_.set_type(stored_type(weight_type()));
        bias_.set_type(stored);
        output_.set_type(stored);
        post_ops_.set_type(type());
    }

    // The runtime binds arguments by name.
    bool allow_out_of_order_inputs_and_outputs() const override { return true; }

protected:
    DataType type() const { return parameters_.type; }

    // The texture unit widens f16 by itself.
    DataType weight_type() const {
        return parameters_.storage.value() == WeightStorage::texture ? DataType::f32 : type();
    }

    // The input with zeros all round it.
    Expr padded(const Expr& c, const Expr& x, const Expr& y, const Expr& n, const Expr& wanted) {
        const Expr inside = within(x, input_.dim(1).extent()) && within(y, input_.dim(2).extent());
        return widen(type(), read_if(wanted && inside, input_, {c, x, y, n}));
    }

    schedules::Buffers buffers() {
        return {Halide::ImageParam(input_),
                Func(output_).output_buffer(),
                {Halide::ImageParam(weights_), Halide::ImageParam(bias_)},
                post_ops_.aligned_operands(),
                post_ops_.strided_operands()};
    }

    schedules::Parameters parameters_;
    Halide::GeneratorInput<Halide::Buffer<void, 4>> input_{"input"};      // (channel, x, y, batch), in either layout
    Halide::GeneratorInput<Halide::Buffer<void, 2>> weights_{"weights"};  // (column, row): see pack_weights.cpp
    Halide::GeneratorInput<Halide::Buffer<void, 1>> bias_{"bias"};        // (column)
    WindowInputs window_;
    PostOpInputs post_ops_;
    Halide::GeneratorOutput<Halide::Buffer<void, 4>> output_{"output"};  // (channel, x, y, batch)
};

}  // namespace halops::generators
