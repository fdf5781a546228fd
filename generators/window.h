// The sliding window: which input element a tap of an output element reads.
#pragma once

#include "generators/generator.h"

namespace halops::generators {

struct WindowAxis {
    Expr size, stride, dilation, padding;

    Expr operator()(const Expr& output, const Expr& tap) const { return output * stride - padding + tap * dilation; }
};

// The caller's window, or the one that the variant is built for, which lets neighbouring outputs share their reads.
struct Window {
    Window(Kernel& kernel, const Tile& tile) : x(axis(kernel, tile, "x")), y(axis(kernel, tile, "y")) {}

    RDom taps() const { return {0, x.size, 0, y.size, "tap"}; }

    WindowAxis x, y;

private:
    static WindowAxis axis(Kernel& kernel, const Tile& tile, const std::string& name) {
        WindowAxis any{Kernel::scalar("kernel_" + name), Kernel::scalar("stride_" + name),
                       Kernel::scalar("dilation_" + name), Kernel::scalar("padding_" + name)};
        if (tile.kernel == 0) return any;
        kernel.require(any.size == tile.kernel && any.stride == tile.stride && any.dilation == 1,
                       "it has another window");
        return {tile.kernel, tile.stride, 1, any.padding};
    }
};

}  // namespace halops::generators
