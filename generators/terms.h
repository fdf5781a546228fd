// How a direct convolution numbers the terms of a sum: tap after tap, and within a tap the group's input channels. Each
// tap starts a vector of channels, and the last step of the schedule's loop is filled up; so some numbers are no term.
#pragma once

#include "contract/packed_weights.h"
#include "generators/tensor.h"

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
    Terms(Kernel& kernel, const Tile& tile, const Tensor& input, const Expr& width, const Expr& height,
          const Expr& one_tap)
        : channels(kernel, "in_per_group", input.lanes()),
          is_dense_(input.lanes() > 1),
          width_(width),
          one_tap_(one_tap),
          tap_quads_(kernel.derive("quads_per_tap", (Kernel::scalar("in_per_group") + 3) / 4)),
          row_quads_(kernel.derive("quads_per_row", tap_quads_ * width)),
          quads_(kernel.derive("quads", row_quads_ * height)) {
        const int step = contract::step_terms(tile);
        all = RDom(0, kernel.derive("steps", (quads_ * 4 + (step - 1)) / step) * step, "term");
    }

    Expr tap_y(const Expr& k) const { return select(one_tap_, 0, k / 4 / row_quads_); }
    Expr tap_x(const Expr& k) const { return tap(k) - tap_y(k) * width_; }
    Expr channel(const Expr& k) const { return k - tap(k) * tap_quads_ * 4; }
    Expr has(const Expr& k) const { return is_dense_ ? k / 4 < quads_ : k / 4 < quads_ && channels.has(channel(k)); }

    // In the packed weights. Dense terms are its rows, and zeros follow them there.
    Expr row(const Expr& k) const { return is_dense_ ? k : tap(k) * channels.count() + channel(k); }
    Expr has_row(const Expr& k) const { return is_dense_ ? always() : has(k); }

    const GroupChannels channels;
    RDom all;

private:
    Expr tap(const Expr& k) const { return select(one_tap_, 0, k / 4 / tap_quads_); }

    bool is_dense_;
    Expr width_, one_tap_, tap_quads_, row_quads_, quads_;
};

}  // namespace halops::generators
