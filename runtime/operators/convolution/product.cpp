#include "runtime/operators/convolution/product.h"

#include "runtime/operators/convolution/weights.h"
#include "runtime/operators/tiles.h"

namespace halops::detail {

Status bind_product(Planner& planner, const Filter& filter, const FilterArrays& arrays, const Variant& variant,
                    Bindings& bindings) {
    const Tile& tile = variant.tile;
    // A long sum is added up in blocks of 128 to 256 terms, and may have 192 blocks.
    HALOPS_TRY(check_sum_length(filter, tile, int64_t{128} * 192 * tile.slices));
    HALOPS_TRY(check_lanes(planner.node(), tile, 4));
    if ((tile.aligned_input && filter.in_per_group % 4 != 0) || (tile.aligned_output && filter.out_per_group % 4 != 0))
        return unsupported("needs each group's channels in multiples of 4");

    // An f16 result is allowed a hundred times the error, and half of that goes in its own rounding.
    const int64_t longest_plain_sum = kLongestPlainSum * (filter.input.type == DataType::f16 ? 32 : 1);
    bindings.set("groups", filter.groups);
    bindings.set("in_per_group", filter.in_per_group);
    bindings.set("out_per_group", filter.out_per_group);
    bindings.set("fixed_one_tap", filter.window.taps() == 1);
    bindings.set("fixed_long_sum", filter.terms() > longest_plain_sum * tile.slices);
    return bind_filter(planner, filter, arrays, Packing::in_blocks(filter, tile), variant, 4, bindings);
}

Work product_work(const Planner& planner, const Filter& filter, const Tile& tile, double input_reads) {
    const double channels = tile.channels;
    const double pixels = tile.columns;
    const double quads = tile.depth / 4.0;
    const double sums = channels * pixels;
    const double reads =
        quads * (tile.local ? channels / tile.pixel_threads + input_reads / tile.threads : channels + input_reads);
    const auto steps = static_cast<double>(
        divide_up(filter.window.taps() * round_up(filter.in_per_group, 4), int64_t{tile.depth} * tile.slices));

    Work work;
    work.family = tile.local ? "conv_local" : "conv_register";
    work.instructions = {{"multiply_adds", steps * sums * tile.depth * (tile.compensated ? 6 : 1)},
                         {"reads", steps * reads},
                         {"window_reads", filter.window.taps() > 1 ? steps * reads : 0},
                         {"addresses", planner.options().specialize ? 0 : steps * reads},
                         {"local_reads", tile.local ? steps * quads * (channels + pixels) : 0},
                         {"loop_steps", steps},
                         {"writes", sums / (tile.aligned_output ? 4 : 1) / tile.slices},
                         {"requantized", is_8_bit(filter.input.type) ? sums / tile.slices : 0},
                         {"shared_sums", tile.slices > 1 ? sums : 0}};
    work.steps = steps;
    work.registers = 49 + 1.5 * sums + 4 * reads;
    work.bytes = planner.node().bytes() +
                 static_cast<double>(filter.terms() * filter.out_channels() * bytes_of(filter.input.type));
    work.stages_operands = tile.local;
    return work;
}

}  // namespace halops::detail
