#include "generators/filter.h"

#include "generators/post_ops.h"
#include "generators/requantize.h"

namespace halops::generators {

PackedFilter::PackedFilter(Kernel& kernel, const Parameters& parameters, const std::string& prefix, int block,
                           int lanes)
    : arithmetic_(Arithmetic::of(parameters)),
      prefix_(prefix),
      is_texture_(parameters.has_texture()),
      block_(block),
      lanes_(lanes),
      rows_(Kernel::scalar(prefix + "packed_rows")),
      vectors_(kernel.derive(prefix + "packed_vectors", Kernel::scalar(prefix + "packed_columns") / lanes)) {
    if (block > 0) group_columns_ = Kernel::scalar(prefix + "blocks_per_group") * block;
}

Expr PackedFilter::has(const Expr& column) const {
    return guards_columns_ ? column / lanes_ < vectors_ : always();
}

Expr PackedFilter::weight(const Expr& column, const Expr& row, const Expr& wanted) const {
    // The texture unit widens f16 by itself.
    if (is_texture_) return lowering::read_image(prefix_ + "weights", column, select(wanted, row, -1));
    const Expr block = block_ == 0 ? 0 : column / lanes_ / (block_ / lanes_);
    const Expr index = column + (block_ == 0 ? row * vectors_ * lanes_ : (block * (rows_ - 1) + row) * block_);
    return arithmetic_.weight(lowering::read({prefix_ + "weights", arithmetic_.packed_weight, lanes_, true},
                                             wanted && has(column), index, 0));
}

Expr PackedFilter::constant(const std::string& array, Halide::Type type, const Expr& column, int row) const {
    return lowering::read({prefix_ + array, type, lanes_, true}, has(column), column + row * vectors_ * lanes_, 0);
}

Expr PackedFilter::bias(const Expr& column) const {
    return constant("bias", arithmetic_.packed_bias, column);
}

Filter::Filter(Kernel& kernel, const Parameters& parameters, int lanes, int block)
    : arithmetic(Arithmetic::of(parameters)),
      input(Tensor::input(kernel, parameters, lanes)),
      output(Tensor::output(kernel, parameters, lanes)),
      packed(kernel, parameters, "", block, lanes),
      kernel_(kernel),
      parameters_(parameters) {}

Expr Filter::padded(const Tensor::At& at, const Expr& wanted) const {
    return arithmetic.input(input.read_if(wanted && input.contains(at, 1), at, arithmetic.padding));
}

Expr Filter::finish(const Expr& sum, const Expr& column, const Tensor::At& at, const Expr& inside) const {
    const Expr total = arithmetic.finish(sum);
    if (parameters_.is_float())
        return narrow(parameters_.type, apply_post_ops(kernel_, parameters_, output, total, at, inside));
    const auto table = [&](int row) { return packed.constant("requantization", Halide::Int(32), column, row); };
    return requantize(kernel_, total, packed.bias(column), table);
}

}  // namespace halops::generators
