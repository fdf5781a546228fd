// The sliding window: which input element a tap of an output element reads.
#pragma once

#include "generators/access.h"

namespace halops::generators {

struct WindowAxis {
    Expr size, stride, dilation, padding;

    Expr operator()(const Expr& output, const Expr& tap) const { return output * stride - padding + tap * dilation; }
};

struct Window {
    WindowAxis x, y;
};

class WindowInputs {
public:
    Window any() const { return {x_.any(), y_.any()}; }

    // A window known at build time lets neighbouring outputs share their reads.
    Window fixed(int size, int stride) const { return {{size, stride, 1, x_.padding}, {size, stride, 1, y_.padding}}; }

    Expr is_fixed(int size, int stride) const { return x_.is_fixed(size, stride) && y_.is_fixed(size, stride); }

private:
    struct Axis {
        explicit Axis(const std::string& name)
            : size("kernel_" + name),
              stride("stride_" + name),
              dilation("dilation_" + name),
              padding("padding_" + name) {}

        WindowAxis any() const { return {size, stride, dilation, padding}; }
        Expr is_fixed(int to_size, int to_stride) const {
            return size == to_size && stride == to_stride && dilation == 1;
        }

        Halide::GeneratorInput<int> size, stride, dilation, padding;
    };

    Axis x_{"x"}, y_{"y"};
};

}  // namespace halops::generators
