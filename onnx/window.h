// The attributes that convolutions and pooling share, on any number of axes after the batch and the channels.
#pragma once

#include "onnx/node.h"

namespace halops::onnx::detail {

struct Window {
    // `weights` is the kernel's shape in them, for a node that has some.
    Window(const Node& node, const Shape& input, const std::optional<Shape>& weights);

    // Sets a description's window to two of the axes. For one that is `kNone`, the window has a single tap.
    static constexpr size_t kNone = SIZE_MAX;
    template <class Desc>
    void describe(Desc& desc, size_t rows, size_t columns) const {
        const auto at = [](const Integers& all, size_t axis, int64_t none) { return axis == kNone ? none : all[axis]; };
        const auto both = [&](const Integers& all) { return Size2d{at(all, rows, 1), at(all, columns, 1)}; };
        desc.kernel = both(kernel);
        desc.stride = both(strides);
        desc.dilation = both(dilations);
        desc.padding = same.value_or(
            Padding{at(before, rows, 0), at(after, rows, 0), at(before, columns, 0), at(after, columns, 0)});
    }

    Integers kernel, strides, dilations, before, after;
    std::optional<Padding> same;
};

// A list of `count` numbers, each of which fits 32 bits.
Integers window_list(const Node& node, const char* name, int64_t fallback, size_t count);

}  // namespace halops::onnx::detail
