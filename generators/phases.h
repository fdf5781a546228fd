// The phases of a transposed convolution. Outputs that lie a whole stride apart meet the same taps, so together they
// are an ordinary convolution with only those taps. A launch takes a rectangle of phases, as so many more groups.
//
// On one axis, phase f has the taps f, f + period, ..., where period = stride / gcd(stride, dilation). Phases from the
// period on have none. An ordinary convolution is the one phase of period 1.
#pragma once

#include "generators/generator.h"

namespace halops::generators {

class Phase {
public:
    // The phase of one of the launch's groups, along "x" or "y".
    Phase(const std::string& axis, const Expr& group) : axis_(axis) {
        const Expr number = group / Kernel::scalar("phase_groups"), columns = Kernel::scalar("phases_x");
        phase_ = scalar("first_phase_") + (axis == "x" ? number % columns : number / columns);
    }

    // Which of the convolution's own groups one of the launch's is.
    static Expr own_group(const Expr& group) { return group % Kernel::scalar("phase_groups"); }

    // Of the whole kernel, the phase's `index`th tap.
    Expr tap(const Expr& index) const { return phase_ + index * scalar("tap_period_"); }
    Expr has_tap(const Expr& index) const { return phase_ < scalar("tap_period_") && tap(index) < scalar("all_taps_"); }

    // Where the phase's `index`th output lies, and which input one of its taps brings there.
    Expr output(const Expr& index) const { return index * scalar("stride_") + landing() % scalar("stride_"); }
    Expr input(const Expr& index, const Expr& tap) const {
        return index + scalar("lift_") - landing() / scalar("stride_") - tap * scalar("tap_distance_");
    }

private:
    Expr scalar(const char* name) const { return Kernel::scalar(name + axis_); }
    // The output on which the first tap puts the first input; but `lift` strides further, to be at least zero.
    Expr landing() const {
        return phase_ % scalar("tap_period_") * scalar("dilation_") + phase_ / scalar("tap_period_") +
               scalar("landing_");
    }

    std::string axis_;
    Expr phase_;
};

}  // namespace halops::generators
