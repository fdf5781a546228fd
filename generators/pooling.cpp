// Pooling: what is computed. Indices are (channel, x, y, batch), and all arithmetic is in f32.
#include "schedules/pooling.h"

#include "generators/arithmetic.h"
#include "generators/fusion.h"
#include "generators/storage_types.h"
#include "generators/window.h"

namespace halops::generators {
namespace {

// How many of an output's taps lie in the input, or in as much of the padding as an average counts.
Expr counted_taps(const WindowAxis& axis, const Expr& output, const Expr& extent, const char* before,
                  const char* after) {
    const auto taps_over = [&](const Expr& length) {
        return cast<int>(cast<uint32_t>(max(length, 0) + axis.dilation - 1) / cast<uint32_t>(axis.dilation));
    };
    return axis.size - taps_over(-Kernel::scalar(before) - axis(output, 0)) -
           taps_over(axis(output, axis.size - 1) - (extent - 1 + Kernel::scalar(after)));
}

// The largest of a window's elements and their sum, and the stages that make them.
struct Folds {
    Expr largest, total;
    std::vector<Func> stages;
};

Folds fold_any_window(const Tensor& input, const Window& window, const Parameters& parameters,
                      const std::vector<Var>& at) {
    const RDom tap = window.taps();
    Func largest("largest"), sum("sum");
    const Tensor::At from = {at[0], window.x(at[1], tap.x), window.y(at[2], tap.y), at[3]};
    const Expr inside = input.contains(from, 1);
    const Expr value = to_number(parameters.input_type(), "input", input.read_if(inside, from));
    const Expr lowest = -std::numeric_limits<float>::infinity();
    largest(at) = lowest;
    largest(at) = larger(largest(at), select(inside, value, lowest));
    return {largest(at), add_up(sum, at, 0.0F, select(inside, value, 0.0F), true), {largest, sum}};
}

// Along each row and then down, so that outputs which lie above each other share their rows' results.
Folds fold_fixed_window(const Tensor& input, const Window& window, const Parameters& parameters,
                        const std::vector<Var>& at) {
    constexpr uint16_t kLowestHalf = 0xfc00;
    const Tile& tile = parameters.tile;
    const Var &c = at[0], &x = at[1], &y = at[2], &n = at[3];
    Func padded("padded"), across("across"), down("down");
    const Tensor::At from = {c, x - window.x.padding, y - window.y.padding, n};
    const auto read = [&](const Expr& fill) { return input.read_if(input.contains(from, 1), from, fill); };
    padded(at) = select(flag("is_max"), read(Expr(kLowestHalf)), read(0));

    const auto fold = [&](const std::function<Expr(int)>& element) {
        Expr largest = element(0), total = largest;
        for (int tap = 1; tap < tile.kernel; ++tap) {
            largest = larger(largest, element(tap));
            total += element(tap);
        }
        return select(flag("is_max"), largest, total);
    };
    across(at) = fold([&](int tap) { return widen(parameters.type, padded(c, x * tile.stride + tap, y, n)); });
    down(at) = fold([&](int tap) { return across(c, x, y * tile.stride + tap, n); });
    return {down(at), down(at), {padded, across, down}};
}

void pool(Kernel& kernel, const Parameters& parameters) {
    const int lanes = schedules::pooling_lanes(parameters);
    const Tensor input = Tensor::input(kernel, parameters, lanes), output = Tensor::output(kernel, parameters, lanes);
    const Window window(kernel, parameters.tile);
    const bool is_fixed = parameters.tile.kernel > 0;
    const Var c("c"), x("x"), y("y"), n("n");
    Func store("store");

    const auto [largest, total, stages] =
        (is_fixed ? fold_fixed_window : fold_any_window)(input, window, parameters, {c, x, y, n});
    const Expr count = counted_taps(window.x, x, input.extent(1), "counted_left", "counted_right") *
                       counted_taps(window.y, y, input.extent(2), "counted_top", "counted_bottom");

    // The kernel's text keeps only the reduction that is picked here.
    const Expr pooled = select(flag("is_max"), largest, rounded_quotient(total, cast<float>(count)));
    const Tensor::At at = {c, x, y, n};
    const Expr exists = output.contains(at, is_fixed ? 1 : 3);
    store(c, x, y, n) = output.write_if(
        exists, at, to_stored(parameters.type, "output", apply_tail(kernel, output, pooled, at, exists)));

    kernel.launch_over(store, output.extents());
    (is_fixed ? schedules::pooling_in_tiles : schedules::pooling)(kernel, stages, parameters);
}

const Generator kPool("pool", pool, "max and average pooling",
                      Meanings{{"channels=1", "channels per work item"},
                               {"threads=64", "work items in a group"},
                               {"kernel=0", "the side of the only window that it takes, in f16; 0 for any window"},
                               {"stride=0", "that window's stride"},
                               {"columns=1", "with a fixed window, output columns per work item"},
                               {"rows=1", "with a fixed window, output rows per work item"}} +
                          alignment_meanings() + input_image_meanings());

}  // namespace
}  // namespace halops::generators
