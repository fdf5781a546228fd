#include "runtime/operators/convolution/expansion.h"

#include "contract/expansion.h"
#include "runtime/operators/chain.h"
#include "runtime/operators/convolution/matrix_units.h"
#include "runtime/operators/convolution/weights.h"
#include "runtime/operators/convolution/word_reads.h"
#include "runtime/operators/tiles.h"

namespace halops::detail {
namespace {

// How many input channels the expansion's loop takes at a time, or on matrix units how many words.
int chunk_terms(const Tile& tile) {
    return tile.matrix ? contract::kChunkWords : 4;
}

int64_t input_chunks(const Filter& expand, const Tile& tile) {
    return divide_up(terms_per_tap(expand, tile), chunk_terms(tile));
}

// Whether any of the steps takes an exponential or the like, for which a GPU has fewer units than for sums.
bool is_curved(const Task& layer) {
    const auto is_straight = [](const Step& step) {
        return step.is_clamp() || step.kind == StepKind::hard_swish || step.kind == StepKind::leaky_relu;
    };
    const std::vector<Step> steps = tail_of(layer).steps();
    return !std::all_of(steps.begin(), steps.end(), is_straight);
}

// For the portable form of the matrix units, whose exchange comes on top of the schedule's own.
int64_t portable_bytes(const Tile& tile) {
    const contract::Expansion shape(tile);
    const int64_t halo = shape.held_pixels, pixels = shape.pixels;
    return int64_t{4} * shape.groups * (halo * (contract::kChunkWords + 4) + pixels * contract::kChunkWords) +
           int64_t{contract::kExchangeBytes} * shape.items();
}

Status check_fits_one_tile(const Filter& depthwise, const Tile& tile) {
    const contract::Expansion shape(tile);
    const Dims& image = depthwise.input.shape;
    const Window& window = depthwise.window;
    if (image.w > shape.expanded_columns || image.h > shape.expanded_rows || window.output.w > tile.columns ||
        window.output.h > tile.rows)
        return unsupported("takes only images that fit in one tile of ", tile.columns, "x", tile.rows, " outputs");
    if (std::max(window.before.w, window.before.h) > shape.most_padding)
        return unsupported("takes at most ", shape.most_padding, " pixels of padding before an image");
    return {};
}

}  // namespace

void expansion_keys(Keys& keys, ExpansionDesc& desc) {
    keys.integer("expanded", "channels", desc.expanded_channels);
    filter_keys(keys, desc);
    keys.steps("expand", desc.expand_ops, desc.input.type);
    keys.steps("mid", desc.mid_ops, desc.input.type);
}

Result<Expansion> make_expansion(const ExpansionDesc& desc, const View& output_view) {
    HALOPS_TRY(validate_tensor("input", desc.input));
    HALOPS_TRY(check_type(desc.input.type, {DataType::f32, DataType::f16}));
    HALOPS_TRY(check_range("expanded channels", desc.expanded_channels, 1, kByteLimit));
    HALOPS_TRY(validate_activations(desc.expand_ops, desc.input, "expand-op"));
    HALOPS_TRY(validate_activations(desc.mid_ops, desc.input, "mid-op"));

    Conv2dDesc first{{desc.input}, desc.expanded_channels};
    std::tie(first.has_bias, first.weight_order, first.post_ops) =
        std::tie(desc.has_bias, desc.weight_order, desc.expand_ops);
    const auto expand = make_task(first);
    HALOPS_TRY(with_prefix("expanding stage: ", expand.status()));

    DepthwiseConv2dDesc second{desc};
    std::tie(second.input, second.output_view, second.post_ops) =
        std::tie(expand->output.desc, output_view, desc.mid_ops);
    const auto depthwise = make_task(second);
    HALOPS_TRY(with_prefix("depthwise stage: ", depthwise.status()));
    return Expansion{*expand, *depthwise};
}

Task expansion_task(const char* operator_name, const Expansion& layers, const TensorDesc& output, std::any attributes) {
    const auto [h, w] = layers.depthwise.as<Filter>().window.kernel;
    Task task = task_with({{"input", layers.expand.inputs[0].desc}}, output, std::move(attributes),
                          concat(operator_name, "_", h, "x", w));
    add_filter_arrays(task, layers.expand.as<Filter>(), kExpandFilter);
    add_filter_arrays(task, layers.depthwise.as<Filter>(), kFirstFilter);
    if (output.type == DataType::f16) task.tolerance *= 3;  // Each layer may round.
    return task;
}

std::vector<Place> given_arrays(const Planner& planner, std::initializer_list<FilterArrays> filters) {
    std::vector<Place> places;
    for (const FilterArrays& arrays : filters) {
        for (const Place& place : given_arrays(planner, arrays)) places.push_back(place);
    }
    return places;
}

Result<Place> compute_expansion(Planner& planner, const Expansion& layers) {
    const Place expanded = planner.scratch(layers.expand.output.footprint.bytes());
    HALOPS_TRY(planner.compute(layers.expand, {Planner::input(), expanded}, given_arrays(planner, kExpandFilter),
                               WeightStorage::automatic));
    return expanded;
}

Status bind_expansion(Planner& planner, const Expansion& layers, const Variant& variant, Bindings& bindings) {
    const auto& expand = layers.expand.as<Filter>();
    const auto& depthwise = layers.depthwise.as<Filter>();
    const Tile& tile = variant.tile;
    HALOPS_TRY(check_fixed_window(depthwise.window, tile));
    if (tile.lazy) HALOPS_TRY(check_fits_one_tile(depthwise, tile));
    HALOPS_TRY(check_lanes(planner.task(), tile, 4));
    if (expand.out_channels() % 4 != 0) return unsupported("needs the expanded channels in multiples of 4");
    const contract::Expansion shape(tile);
    const Size2d& padding = depthwise.window.before;
    const Size2d halo{divide_up(shape.held_pixels, shape.halo_columns) + std::max(padding.h, depthwise.window.after.h),
                      shape.halo_columns + std::max(padding.w, depthwise.window.after.w)};
    HALOPS_TRY(check_overhang(expand.input, halo));
    HALOPS_TRY(check_overhang(depthwise.output, halo));
    HALOPS_TRY(check_sum_length(expand, tile, longest_unblocked_sum(expand, tile)));
    if (tile.matrix) {
        HALOPS_TRY(bind_words(expand, tile, bindings));
        HALOPS_TRY(bind_matrix_form(planner, Instruction::matrix_f16, variant, portable_bytes(tile), bindings));
    }

    bind_window(depthwise.window, bindings);
    bindings.set(tile.matrix ? "fixed_input_chunks" : "input_chunks", input_chunks(expand, tile));
    bindings.set("expanded", expand.out_channels());
    bindings.set_hook("expand", tail_of(layers.expand));
    bindings.set_hook("mid", tail_of(layers.depthwise));

    // Zeros fill both matrices to whole steps.
    const int64_t columns = round_up(expand.out_channels(), tile.depth);
    const Packing first = tile.matrix ? Packing{contract::kWarp,
                                                columns / contract::kWarp,
                                                1,
                                                input_chunks(expand, tile) * contract::kChunkWords,
                                                true,
                                                contract::fragment_order}
                                      : Packing::whole(expand, tile.depth);
    HALOPS_TRY(bind_weights(planner, expand, kExpandFilter, first, WeightStorage::buffer, "expand_", bindings));
    return bind_weights(planner, depthwise, kFirstFilter, Packing::whole(depthwise, tile.depth), WeightStorage::buffer,
                        "depthwise_", bindings);
}

Work expansion_work(const Planner& planner, const Expansion& layers, const Tile& tile, int64_t steps) {
    const contract::Expansion shape(tile);
    const auto& expand = layers.expand.as<Filter>();
    const auto runs = static_cast<double>(steps), chunks = runs * static_cast<double>(input_chunks(expand, tile));
    const double expanded = shape.turns * (tile.matrix ? 8 : 4), taps = tile.kernel * tile.kernel;
    const double filtered = shape.vector * tile.patch_columns * tile.patch_rows;
    const double under_patch =
        ((tile.patch_columns - 1) * tile.stride + tile.kernel) * ((tile.patch_rows - 1) * tile.stride + tile.kernel);

    Work work;
    work.family = tile.matrix ? "expansion_matrix" : "expansion";
    work.instructions = {
        {"products", chunks * expanded * (tile.matrix ? 0.5 : 4)},
        {"pixel_reads", chunks * shape.turns},
        {"chunks", chunks},
        {"expanded", runs * expanded},
        {"curves", runs * ((is_curved(layers.expand) ? expanded : 0) + (is_curved(layers.depthwise) ? filtered : 0))},
        {"filter_multiply_adds", runs * filtered * taps},
        {"filter_reads", runs * under_patch},
        {"addresses", planner.options().specialize ? 0 : shape.turns + chunks}};
    work.steps = runs;
    work.registers = 40 + 1.5 * expanded + (tile.matrix ? taps : 0);
    const auto weights = (expand.terms() + static_cast<int64_t>(taps)) * expand.out_channels();
    work.bytes = planner.task().bytes() + static_cast<double>(weights * bytes_of(expand.input.type));
    work.stages_operands = true;
    // The sums of the expansion, with each pixel's channels and its place; or of a patch, with what is under it.
    work.least_registers = 24 + std::max(2.5 * expanded, filtered + 4 * under_patch);
    return work;
}

}  // namespace halops::detail
