#include "generators/filter.h"

#include "generators/fusion.h"

namespace halops::generators {

PackedFilter::PackedFilter(Kernel& kernel, const Parameters& parameters, const std::string& prefix, int block,
                           int lanes)
    : arithmetic_(Arithmetic::of(parameters)),
      prefix_(prefix),
      is_texture_(parameters.has_texture()),
      block_(block),
      lanes_(lanes),
      rows_(Kernel::scalar(prefix + "packed_rows")),
      vectors_(kernel.derive(prefix + "packed_vectors", Kernel::scalar(prefix + "packed_columns") / lanes)),
      guards_columns_(contract::stages_inputs(parameters.tile)) {
    if (block > 0) group_columns_ = Kernel::scalar(prefix + "blocks_per_group") * block;
}

Expr PackedFilter::has(const Expr& column) const {
    return guards_columns_ ? column / lanes_ < vectors_ : always();
}

Expr PackedFilter::weight(const Expr& column, const Expr& row, const Expr& wanted) const {
    // The texture unit widens f16 by itself. Mesa's compilers crash if it is asked not to.
    if (is_texture_)
        return cast(arithmetic_.texel, compiler::read_image(prefix_ + "weights", column, select(wanted, row, -1)));
    return arithmetic_.weight(stored_weight(column, row, wanted));
}

Expr PackedFilter::stored_weight(const Expr& column, const Expr& row, const Expr& wanted) const {
    const Expr block = block_ == 0 ? 0 : column / lanes_ / (block_ / lanes_);
    const Expr index = column + (block_ == 0 ? row * vectors_ * lanes_ : (block * (rows_ - 1) + row) * block_);
    return compiler::read({prefix_ + "weights", arithmetic_.packed_weight, lanes_, true}, wanted && has(column), index,
                          0);
}

Expr PackedFilter::in_block(const Expr& block, const Expr& row, const Expr& place) const {
    return compiler::read({prefix_ + "weights", arithmetic_.packed_weight, lanes_, true}, always(),
                          (block * rows_ + row) * block_ + place, 0);
}

Arithmetic::Constants PackedFilter::constants(const Expr& column) const {
    return [this, column](const char* array, Halide::Type type, int row) {
        return compiler::read({prefix_ + array, type, lanes_, true}, has(column), column + row * vectors_ * lanes_, 0);
    };
}

namespace {

Tensor input_of(Kernel& kernel, const Parameters& parameters, const Arithmetic& arithmetic, int lanes) {
    if (contract::stages_inputs(parameters.tile)) lanes = contract::kStagedLanes;
    Tensor input = arithmetic.in_words ? Tensor(kernel, "input", Halide::UInt(32), parameters.layout,
                                                parameters.tile.aligned_input ? lanes : 1)
                                       : Tensor::input(kernel, parameters, lanes);
    if (parameters.tile.lazy) input.share_reads();
    return input;
}

}  // namespace

Filter::Filter(Kernel& kernel, const Parameters& parameters, int lanes, int block, int input_lanes)
    : arithmetic(Arithmetic::of(parameters)),
      input(input_of(kernel, parameters, arithmetic, input_lanes > 0 ? input_lanes : lanes)),
      output(Tensor::output(kernel, parameters, lanes)),
      packed(kernel, parameters, "", block, lanes),
      kernel_(kernel),
      parameters_(parameters) {}

// Where the input's channels are not whole, aligned words, a word is put together from them.
Expr Filter::gathered_word(const Tensor::At& at, const Expr& wanted) const {
    const Tensor elements = Tensor::strided("input_elements", stored_type(parameters_.type), 4);
    const int bits = stored_type(parameters_.type).bits();
    Expr word;
    for (int i = 0; i < 32 / bits; ++i) {
        const Expr channel = at[0] * (32 / bits) + i;
        const Expr element = elements.read_if(wanted && channel < elements.extent(0), {channel, at[1], at[2], at[3]},
                                              arithmetic.padding);
        word = i == 0 ? cast<uint32_t>(element) : word | cast<uint32_t>(element) << (i * bits);
    }
    return word;
}

Expr Filter::padded(const Tensor::At& at, const Expr& wanted) const {
    // The batch is the output's, so that reads and writes share that guard.
    const Expr has_channel = overhangs_channels() ? wanted && input.contains({at[0]}) : wanted;
    const Expr inside = has_channel && output.contains(at, 3) && input.contains({at[0], at[1], at[2]}, 1);
    const Expr whole = input.read_if(inside, at, arithmetic.padding);
    const bool may_gather = arithmetic.in_words && input.lanes() == 1 && parameters_.type != DataType::f32;
    return arithmetic.input(may_gather ? select(flag("has_words"), whole, gathered_word(at, inside)) : whole);
}

Expr Filter::finish(const Expr& sum, const Expr& column, const Tensor::At& at, const Expr& inside) const {
    return arithmetic.finish(kernel_, sum, packed.constants(column),
                             [&](const Expr& value) { return apply_tail(kernel_, output, value, at, inside); });
}

}  // namespace halops::generators
