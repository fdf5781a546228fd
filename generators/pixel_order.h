// How a convolution numbers its output pixels: through the whole batch, one small patch of an image after another.
#pragma once

#include <array>

#include "generators/access.h"

namespace halops::generators {

struct PixelOrder {
    Expr width, height, batch;  // Of the output.
    int columns = 1, rows = 1;  // Of a patch. The last patches of an image may overhang it.

    Expr patches() const { return across() * down() * batch; }
    Expr count() const { return patches() * (columns * rows); }

    // A patch's first (x, y, batch).
    std::array<Expr, 3> corner(const Expr& patch) const {
        const Expr line = patch / across();
        const Expr image = patch / (across() * down());
        return {(patch - line * across()) * columns, (line - image * down()) * rows, image};
    }

    // A pixel's (column, row, patch).
    std::array<Expr, 3> in_patch(const Expr& pixel) const {
        return {pixel % columns, pixel / columns % rows, pixel / (columns * rows)};
    }

    // A pixel's (x, y, batch).
    std::array<Expr, 3> position(const Expr& pixel) const {
        const auto [column, row, patch] = in_patch(pixel);
        const auto [x, y, n] = corner(patch);
        return {x + column, y + row, n};
    }

    bool can_overhang() const { return columns * rows > 1; }
    Expr is_in_image(const Expr& pixel) const {
        const auto [x, y, n] = position(pixel);
        return can_overhang() ? within(x, width) && within(y, height) : Halide::cast<bool>(true);
    }

private:
    Expr across() const { return (width + (columns - 1)) / columns; }
    Expr down() const { return (height + (rows - 1)) / rows; }
};

}  // namespace halops::generators
