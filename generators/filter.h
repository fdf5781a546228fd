// What the convolutions' algorithms read and write: the padded input, the packed weights, and the finished output. All
// three give or take the numbers of one `Arithmetic`.
#pragma once

#include "contract/stacks.h"
#include "generators/arithmetic.h"

namespace halops::generators {

// A matrix of contract/packed_weights.h, with its bias.
class PackedFilter {
public:
    // `block` is a block's columns, or zero if there is one block. A schedule reads `lanes` columns at once.
    PackedFilter(Kernel& kernel, const Parameters& parameters, const std::string& prefix, int block, int lanes);

    // A group's columns, with those that fill its last block.
    Expr group_columns() const { return group_columns_; }
    // Zero unless `wanted`.
    Expr weight(const Expr& column, const Expr& row, const Expr& wanted = always()) const;
    // The same from a buffer, as it lies there.
    Expr stored_weight(const Expr& column, const Expr& row, const Expr& wanted = always()) const;
    // What lies so far after the start of a block's row.
    Expr in_block(const Expr& block, const Expr& row, const Expr& place) const;
    Arithmetic::Constants constants(const Expr& column) const;

    // As the columns of a block are read for any pixel, the last may be asked for past the end.
    void guard_columns() { guards_columns_ = true; }

private:
    Expr has(const Expr& column) const;

    Arithmetic arithmetic_;
    std::string prefix_;
    bool is_texture_;
    int block_, lanes_;
    Expr rows_, vectors_, group_columns_;
    bool guards_columns_ = false;
};

class Filter {
public:
    // The schedule takes `lanes` channels at once, and its weights in blocks of so many columns.
    // `input_lanes` is for a schedule that takes another number of the input's.
    Filter(Kernel& kernel, const Parameters& parameters, int lanes, int block = 0, int input_lanes = 0);

    // The input with zeros all round it. `wanted` must imply that the channel exists.
    Expr padded(const Tensor::At& at, const Expr& wanted = always()) const;
    // For a channel that a work item was given.
    Expr is_in_output(const Tensor::At& at) const { return output.contains(at, overhangs_channels() ? 0 : 1); }
    // From a sum to the stored value that belongs at `at`, if that is `inside` the output.
    Expr finish(const Expr& sum, const Expr& column, const Tensor::At& at, const Expr& inside) const;

    const Arithmetic arithmetic;
    const Tensor input, output;
    const PackedFilter packed;

private:
    // As a work group that stages its inputs does. The guards then cover the channel too.
    bool overhangs_channels() const { return contract::stages_inputs(parameters_.tile); }
    Expr gathered_word(const Tensor::At& at, const Expr& wanted) const;

    Kernel& kernel_;
    Parameters parameters_;
};

}  // namespace halops::generators
