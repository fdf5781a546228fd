// How a direct convolution numbers the terms of a sum: tap after tap, and within a tap the group's input channels. Each
// tap may start a new vector, and the last step of the schedule's loop is filled up; so some numbers are no term.
#pragma once

#include "contract/packed_weights.h"
#include "generators/filter.h"

namespace halops::generators {

// The channels of one group, in a tensor that is read or written `lanes` at a time.
class GroupChannels {
public:
    GroupChannels(Kernel& kernel, const std::string& name, int lanes)
        : lanes_(lanes), vectors_(kernel.derive(name + "_vectors", Kernel::scalar(name) / lanes)) {
        kernel.require(Kernel::scalar(name) % lanes == 0, name + " is not aligned");
    }

    Expr count() const { return vectors_ * lanes_; }
    Expr has(const Expr& channel) const { return channel / lanes_ < vectors_; }
    Expr in_tensor(const Expr& channel, const Expr& group) const { return group * count() + channel; }

private:
    int lanes_;
    Expr vectors_;
};

class Terms {
public:
    // `one_tap` is whether the window is 1x1, as a constant or a `fixed_` scalar.
    Terms(Kernel& kernel, const Tile& tile, const Filter& filter, const Expr& width, const Expr& height,
          const Expr& one_tap)
        : channels(kernel, "in_per_group", filter.input.lanes()),
          // Four channels that are read one by one can still share their tap. Four words would leave too many unused.
          lanes_(filter.arithmetic.in_words ? filter.input.lanes() : 4),
          is_dense_(lanes_ == filter.input.lanes()),
          width_(width),
          one_tap_(one_tap),
          per_tap_(kernel.derive("vectors_per_tap", (Kernel::scalar("in_per_group") + (lanes_ - 1)) / lanes_)),
          per_row_(kernel.derive("vectors_per_row", per_tap_ * width)),
          vectors_(kernel.derive("term_vectors", per_row_ * height)) {
        const int step = contract::step_terms(tile);
        steps = kernel.derive("steps", (vectors_ * lanes_ + (step - 1)) / step);
    }

    Expr tap_y(const Expr& k) const { return select(one_tap_, 0, k / lanes_ / per_row_); }
    Expr tap_x(const Expr& k) const { return tap(k) - tap_y(k) * width_; }
    Expr channel(const Expr& k) const { return k - tap(k) * per_tap_ * lanes_; }
    Expr has(const Expr& k) const { return k / lanes_ < vectors_ && (is_dense_ ? always() : channels.has(channel(k))); }

    // In the packed weights. Dense terms are its rows, and zeros follow them there.
    Expr row(const Expr& k) const { return is_dense_ ? k : tap(k) * channels.count() + channel(k); }
    Expr has_row(const Expr& k) const { return is_dense_ ? always() : has(k); }

    const GroupChannels channels;
    Expr steps;

private:
    Expr tap(const Expr& k) const { return select(one_tap_, 0, k / lanes_ / per_tap_); }

    int lanes_;
    bool is_dense_;
    Expr width_, one_tap_, per_tap_, per_row_, vectors_;
};

}  // namespace halops::generators
