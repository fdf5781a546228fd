// Direct convolution with few channels to a group: what is computed. As a matrix product it would leave most of a tile
// empty, so each patch of output pixels is summed by itself, as in depthwise convolution.
//
// The sum goes in steps. A step takes a few input channels, and on each axis either all of the taps or one.
#include "generators/patches.h"

#include "generators/filter.h"
#include "generators/pixel_order.h"
#include "generators/window.h"
#include "schedules/patches.h"

namespace halops::generators {

void convolve_patches(Kernel& kernel, const Parameters& parameters) {
    const Tile& tile = parameters.tile;
    const Filter filter(kernel, parameters, schedules::patch_lanes(parameters), 0, std::min(tile.depth, 4));
    const Window window(kernel, tile);
    const PixelOrder patches(kernel, filter.output.extents(), tile.columns, tile.rows);
    schedules::PatchStages stages;
    auto& [o, k, i, j, step, item, term, source, weight, sum, result, store] = stages;

    // An item is one block of output channels of one patch.
    const Expr blocks =
        kernel.derive("channel_blocks", (filter.output.extent(0) + (tile.channels - 1)) / tile.channels);
    const Expr block = item % blocks, column = block * tile.channels + o;
    const auto [x, y, n] = patches.corner(item / blocks);

    const auto [taps_x, taps_y] = contract::taps_in_a_step(tile);
    const Expr runs = kernel.derive("channel_runs", Kernel::scalar("in_per_group") / tile.depth);
    const Expr across = taps_x > 1 ? 1 : window.x.size, down = taps_y > 1 ? 1 : window.y.size;
    const Expr run = step % runs, tap_x = step / runs % across, tap_y = taps_y > 1 ? 0 : step / runs / across;
    // Where a step has all the taps, `i` or `j` counts the inputs under the patch, and elsewhere its outputs.
    const auto place = [](const WindowAxis& axis, int taps, const Expr& first, const Var& at, const Expr& tap) {
        return taps > 1 ? axis(first, 0) + at : axis(first + at, tap);
    };
    const Expr group = block / Kernel::scalar("blocks_in_group");
    source(k, i, j, step, item) =
        filter.padded({(group * runs + run) * tile.depth + k, place(window.x, taps_x, x, i, tap_x),
                       place(window.y, taps_y, y, j, tap_y), n});
    weight(o, k, i, j, step, item) =
        filter.packed.weight(column, (((tap_y + j) * window.x.size + tap_x + i) * runs + run) * tile.depth + k);

    term = RDom(0, tile.depth, 0, taps_x, 0, taps_y, 0, kernel.derive("steps", runs * across * down), "term");
    const Expr under_x = taps_x > 1 ? i * tile.stride + term[1] : i,
               under_y = taps_y > 1 ? j * tile.stride + term[2] : j;
    const Expr total =
        add_up(sum, {o, i, j, item}, 0.0F,
               source(term[0], under_x, under_y, term[3], item) * weight(o, term[0], term[1], term[2], term[3], item));

    const Tensor::At at = {column, x + i, y + j, n};
    const Expr inside = filter.output.contains(at);
    result(o, i, j, item) =
        filter.finish(total + filter.arithmetic.start(filter.packed.constants(column)), column, at, inside);
    store(o, i, j, item) = filter.output.write_if(inside, at, result(o, i, j, item));

    kernel.launch_over(store, {tile.channels, tile.columns, tile.rows, patches.patches() * blocks});
    schedules::sum_patches(kernel, stages, parameters);
}

}  // namespace halops::generators
