// The caller's weights, as the kernels that pack them read them.
#pragma once

#include "generators/tensor.h"

namespace halops::generators {

class SourceWeights {
public:
    explicit SourceWeights(DataType type) : weights_(Tensor::strided("input", stored_type(type), 3)) {}

    Expr channels() const { return weights_.extent(1); }
    Expr taps() const { return weights_.extent(2); }

    // The output channel of a column in one of the packed matrix's blocks; past the last if the column is a filler.
    Expr output_channel(const Expr& column, const Expr& block, const Expr& block_columns) const {
        const Expr outputs = Kernel::scalar("out_per_group"), blocks = Kernel::scalar("blocks_per_group");
        const Expr in_group = block % blocks * block_columns + column;
        return select(in_group < outputs, block / blocks * outputs + in_group, weights_.extent(0));
    }

    Expr has(const Tensor::At& at) const { return weights_.contains(at); }
    // At (output channel, input channel, tap); zero bits outside.
    Expr operator()(const Tensor::At& at) const { return weights_(at); }

    // An 8-bit weight, and its channel's zero point, as signed bytes.
    Expr as_signed(const Tensor::At& at) const { return select(has(at), to_signed(weights_(at)), 0); }
    Expr zero_point(const Expr& o) const {
        const Expr own = Tensor::strided("zero_points", Halide::UInt(8), 1)({o});
        return select(Kernel::scalar("fixed_has_zero_points") != 0, to_signed(own), Kernel::scalar("zero_point"));
    }

private:
    static Expr to_signed(const Expr& stored) { return (cast<int>(stored) ^ Kernel::scalar("flip")) - 128; }

    Tensor weights_;
};

}  // namespace halops::generators
