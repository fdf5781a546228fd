#include "runtime/operators/convolution/product.h"

#include "contract/packed_weights.h"
#include "runtime/operators/convolution/matrix_units.h"
#include "runtime/operators/convolution/quantization.h"
#include "runtime/operators/convolution/warpgroups.h"
#include "runtime/operators/convolution/weights.h"
#include "runtime/operators/convolution/word_reads.h"
#include "runtime/operators/tiles.h"

namespace halops::detail {
namespace {

bool is_long_sum(const Filter& filter, const Tile& tile) {
    return is_float(filter.input.type) && !tile.compensated && filter.terms() > longest_unblocked_sum(filter, tile);
}

// Whether the tail needs no registers of its own, beyond one operand's.
bool has_light_tail(const Task& task) {
    if (!task.tail) return true;
    const auto is_light = [](const Step& step) {
        const bool reads_operand = std::count(step.arguments.begin(), step.arguments.end(), Term::input(1)) > 0;
        return reads_operand || step.is_clamp() || step.kind == StepKind::leaky_relu;
    };
    const std::vector<Step>& steps = task.tail->expression.steps();
    return task.tail->operands.size() <= 1 && std::all_of(steps.begin(), steps.end(), is_light);
}

// With local memory, an item also holds its share of the next step's operands, which it reads ahead, and each
// input's place under the window. The constants follow Intel's compiler for Tiger Lake.
double staging_registers(const Filter& filter, const Tile& tile, bool stages_input) {
    const double sums = tile.channels * tile.columns;
    const double weights = 1.0 * tile.channels / tile.pixel_threads;
    const double inputs = stages_input ? 1.0 * tile.columns / tile.threads : 0;
    return 48 + (is_long_sum(filter, tile) ? 3 : 2) * sums + tile.depth * (weights + 3 * inputs);
}

// A tile's sums, one quad of operands, and each pixel's place under the window, as Mesa's compiler for Mali holds them.
// Halves have f32 totals too.
double least_registers(const Planner& planner, const Filter& filter, const Tile& tile, bool stages_input,
                       bool is_pointwise) {
    const double sums = tile.channels * tile.columns;
    if (is_long_sum(filter, tile) && !tile.fast && sums >= 32) return HUGE_VAL;
    const double tail = sums >= 32 && !has_light_tail(planner.task()) ? 20 : 0;
    // Where local memory is slow, keeping operands there is no better than spilling them.
    if (tile.local && planner.target().profile->local_memory_factor > 1) return HUGE_VAL;
    if (tile.local) return staging_registers(filter, tile, stages_input) + tail;
    const double held = tile.fast || tile.dot || tile.compensated || is_long_sum(filter, tile) ? 2 : 1;
    const double per_pixel = 4 + (is_pointwise ? 1 : 7) + (tile.dot && !has_whole_words(filter) ? 12 : 0);
    return held * sums + per_pixel * tile.columns + 12 + (filter.phases && tile.dot ? 16 : 0) + tail;
}

}  // namespace

// Off the matrix units, a long sum is added up in blocks of 128 to 256 terms, and may have 192 blocks.
Status bind_sum_length(const Filter& filter, const Tile& tile, Bindings& bindings) {
    bindings.set("fixed_long_sum", is_long_sum(filter, tile));
    return check_sum_length(filter, tile,
                            tile.matrix ? longest_matrix_sum(filter, tile) : int64_t{128} * 192 * tile.slices);
}

Status launch_product(Planner& planner, const Filter& filter, const Variant& variant, Bindings& bindings,
                      bool is_pointwise) {
    const Tile& tile = variant.tile;
    if (contract::in_warpgroups(tile)) return launch_on_warpgroups(planner, filter, variant, bindings);
    if (tile.matrix) return launch_on_matrix_units(planner, filter, variant, bindings);
    const bool gathers = tile.dot && !has_whole_words(filter);
    // The weights were fitted on tiles in which eight neighbours read each pixel from the cache at once.
    const double unshared = tile.local ? 1 : std::max(8.0 / tile.threads, 1.0);
    const double input_reads = unshared * tile.columns * (tile.aligned_input ? 1.0 : gathers ? 16.0 : 4.0);
    KernelOptions kernel;
    kernel.reads_ahead = tile.local;
    return planner.launch(variant, bindings, kernel, product_work(planner, filter, tile, input_reads, is_pointwise));
}

Status bind_product(Planner& planner, const Filter& filter, const FilterArrays& arrays, const Variant& variant,
                    Bindings& bindings) {
    const Tile& tile = variant.tile;
    HALOPS_TRY(bind_sum_length(filter, tile, bindings));
    HALOPS_TRY(check_lanes(planner.task(), tile, 4));
    if ((tile.aligned_input && filter.in_per_group % 4 != 0) || (tile.aligned_output && filter.out_per_group % 4 != 0))
        return unsupported("needs each group's channels in multiples of 4");
    const int lanes = contract::output_lanes(tile);
    if (tile.aligned_output && (!is_aligned(planner.task().output.desc, lanes) || filter.out_per_group % lanes != 0))
        return unsupported("needs the output's channels (per group), strides and offset in multiples of ", lanes);

    bindings.set("groups", filter.groups);
    bindings.set("in_per_group", filter.in_per_group);
    bindings.set("out_per_group", filter.out_per_group);
    bindings.set("fixed_one_tap", filter.window.taps() == 1);
    if (contract::in_words(tile)) HALOPS_TRY(bind_words(filter, tile, bindings));
    if (tile.dot) {
        const Result<int> form = planner.target().form_of(Instruction::dot);
        bindings.set("fixed_dot", form.ok() ? *form : contract::kPortableForm);
    }
    return bind_filter(planner, filter, arrays, Packing::in_blocks(filter, tile), variant, lanes, bindings);
}

double product_bytes(const Task& task, const Filter& filter) {
    const auto weights = static_cast<double>(filter.terms() * filter.out_channels() * bytes_of(filter.input.type));
    if (!filter.phases) return task.bytes() + weights;
    const Size2d &phases = filter.phases->count, &all = filter.window.stride;
    return task.bytes() * static_cast<double>(phases.h * phases.w) / static_cast<double>(all.h * all.w) + weights;
}

Work product_work(const Planner& planner, const Filter& filter, const Tile& tile, double input_reads,
                  bool is_pointwise) {
    const double channels = tile.channels;
    const double pixels = tile.columns;
    const double quads = tile.depth / 4.0;
    const double sums = channels * pixels;
    const double reads =
        quads * (tile.local ? channels / tile.pixel_threads + input_reads / tile.threads : channels + input_reads);
    const int64_t per_tap = terms_per_tap(filter, tile);
    const auto steps = static_cast<double>(divide_up(filter.window.taps() * (tile.dot ? per_tap : round_up(per_tap, 4)),
                                                     int64_t{tile.depth} * tile.slices));
    const bool has_dots = tile.dot && planner.target().counts_on(Instruction::dot);
    const double per_dot = (has_dots ? 1 : 5) * (has_weight_zeros(filter) ? 2 : 1);
    const double per_product = tile.compensated ? 6 : tile.fast ? 0.5 : tile.dot ? per_dot : 1;

    Work work;
    work.family = tile.local ? "conv_local" : "conv_register";
    work.instructions = {
        {"multiply_adds", steps * sums * tile.depth * per_product},
        {"integer_products", is_8_bit(filter.input.type) ? steps * sums * tile.depth * per_product : 0},
        {"reads", steps * reads},
        {"window_reads", filter.window.taps() > 1 ? steps * reads : 0},
        {"addresses", planner.options().specialize ? 0 : steps * reads},
        {"local_reads", tile.local ? steps * quads * (channels + pixels) : 0},
        {"loop_steps", steps},
        {"writes", sums / (tile.aligned_output ? 4 : 1) / tile.slices},
        {"requantized", sums / tile.slices * requantizing_work(planner.task())},
        {"shared_sums", tile.slices > 1 ? sums : 0}};
    work.steps = steps;
    work.registers = 49 + 1.5 * sums + 4 * reads;
    work.bytes = product_bytes(planner.task(), filter);
    work.stages_operands = tile.local;
    work.least_registers = least_registers(planner, filter, tile, input_reads > 0, is_pointwise);
    return work;
}

}  // namespace halops::detail
