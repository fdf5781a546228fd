// The inputs and output that the convolutions share.
#pragma once

#include "generators/quantization.h"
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
        bias_.set_type(stored_type(is_8_bit() ? DataType::s32 : type()));
        output_.set_type(stored);
        post_ops_.set_type(type());
    }

    // The runtime binds arguments by name.
    bool allow_out_of_order_inputs_and_outputs() const override { return true; }

protected:
    DataType type() const { return parameters_.type; }

    bool is_8_bit() const { return type() == DataType::u8; }

    // A small window's 8-bit sums fit f32 exactly, and GPUs multiply floats twice as fast.
    Halide::Type sum_type() const {
        const int kernel = parameters_.tile().kernel;
        return is_8_bit() && (kernel == 0 || kernel > 8) ? Halide::Int(32) : Halide::Float(32);
    }

    // 8-bit weights are packed less their zero point. The texture unit widens f16 by itself.
    DataType weight_type() const {
        if (is_8_bit()) return DataType::s16;
        return parameters_.storage.value() == WeightStorage::texture ? DataType::f32 : type();
    }

    // The caller's window, or the one that the variant is built for.
    Window window() {
        const Tile tile = parameters_.tile();
        if (tile.kernel == 0) return window_.any();
        this->add_requirement(window_.is_fixed(tile.kernel, tile.stride));
        return window_.fixed(tile.kernel, tile.stride);
    }

    // The input with zeros all round it.
    Expr padded(const Expr& c, const Expr& x, const Expr& y, const Expr& n, const Expr& wanted) {
        const Expr inside = wanted && within(x, input_.dim(1).extent()) && within(y, input_.dim(2).extent());
        if (!is_8_bit()) return widen(type(), read_if(inside, input_, {c, x, y, n}));
        return quantization_.widen_input(sum_type(),
                                         read_if(inside, input_, {c, x, y, n}, quantization_.stored_zero()));
    }

    Expr weight(const Expr& column, const Expr& row, const Expr& wanted) {
        const Expr stored = read_if(wanted, weights_, {column, row});
        return is_8_bit() ? as_term(sum_type(), stored) : widen(weight_type(), stored);
    }

    // In 8-bit only the start of a sum, as `finish` adds it.
    Expr bias(const Expr& column, const Expr& wanted) {
        return is_8_bit() ? empty_sum(sum_type()) : widen(type(), read_if(wanted, bias_, {column}));
    }

    // From a sum with its bias to the stored value, which belongs at `at` if it is `inside` the output.
    Expr finish(const Expr& sum, const Expr& column, const Expr& is_column, const std::vector<Expr>& at,
                const Expr& inside) {
        if (!is_8_bit()) return narrow(type(), post_ops_.apply(sum, at, inside));
        const auto table = [&](int row) { return read_if(is_column, requantization_, {column, row}); };
        return quantization_.requantize(sum, read_if(is_column, bias_, {column}), table, post_ops_);
    }

    schedules::Buffers buffers() {
        return {Halide::ImageParam(input_),
                Func(output_).output_buffer(),
                {Halide::ImageParam(weights_), Halide::ImageParam(bias_), Halide::ImageParam(requantization_)},
                post_ops_.aligned_operands(),
                post_ops_.strided_operands()};
    }

    schedules::Parameters parameters_;
    Halide::GeneratorInput<Halide::Buffer<void, 4>> input_{"input"};      // (channel, x, y, batch), in either layout
    Halide::GeneratorInput<Halide::Buffer<void, 2>> weights_{"weights"};  // (column, row): see pack_weights.cpp
    Halide::GeneratorInput<Halide::Buffer<void, 1>> bias_{"bias"};        // (column)
    Halide::GeneratorInput<Halide::Buffer<int32_t, 2>> requantization_{"requantization"};  // (column, row)
    QuantizationInputs quantization_;
    WindowInputs window_;
    PostOpInputs post_ops_;
    Halide::GeneratorOutput<Halide::Buffer<void, 4>> output_{"output"};  // (channel, x, y, batch)
};

}  // namespace halops::generators
