#include "runtime/operators/convolution/weights.h"

#include "contract/packed_weights.h"
#include "runtime/operators/chain.h"
#include "runtime/operators/convolution/quantization.h"

namespace halops::detail {
namespace {

// The caller's weights, as (output channel, input channel, tap).
std::vector<Axis> source_axes(const Filter& filter) {
    const int64_t o = filter.out_channels();
    const int64_t i = filter.in_per_group;
    const int64_t taps = filter.window.taps();
    if (filter.desc.weight_order == WeightOrder::oihw) return {{o, i * taps}, {i, taps}, {taps, 1}};
    if (filter.desc.weight_order == WeightOrder::ohwi) return {{o, taps * i}, {i, 1}, {taps, i}};
    return {{o, 1}, {i, o}, {taps, i * o}};
}

// What generators/source_weights.h reads.
Bindings bind_source(const Planner& planner, const Filter& filter, const BoundArray& source, const Packing& packing) {
    Bindings bindings;
    bindings.arrays["input"] = source;
    bindings.set("out_per_group", filter.out_per_group);
    bindings.set("blocks_per_group", packing.blocks_per_group);
    bindings.set("flip", filter.weight_type() == DataType::s8 ? 128 : 0);
    bindings.set("zero_point", signed_weight_zero(filter));
    const std::optional<Place> zero_points = planner.given(&Weights::weight_zero_points);
    bindings.set("fixed_has_zero_points", zero_points.has_value());
    if (zero_points) bindings.arrays["zero_points"] = {*zero_points, {{filter.out_channels(), 1}}};
    return bindings;
}

// With no source the matrix is zeros.
Result<Place> pack_matrix(Planner& planner, const Filter& filter, DataType type, std::optional<Place> source,
                          std::vector<Axis> axes, const Packing& packing) {
    const int64_t element = packing.in_words ? 4 : is_8_bit(type) ? 2 : bytes_of(type);
    const int64_t bytes = saturating_product({packing.columns(), packing.rows, element});
    if (!source) return planner.constant(bytes, [bytes](const Array&) { return std::vector<uint8_t>(bytes); });

    HALOPS_LET(matrix, planner.constant(bytes));
    const int64_t block = packing.block_columns;
    Bindings bindings = bind_source(planner, filter, {*source, std::move(axes)}, packing);
    bindings.arrays["output"] = {matrix,
                                 {{block, 1}, {packing.rows, block}, {packing.columns() / block, block * packing.rows}},
                                 Sharing::constant};
    bindings.set("fixed_in_fragments", packing.in_fragments);
    bindings.set("fixed_rounds", packing.rounds_to_tf32);
    HALOPS_TRY(planner.pack(packing.in_words ? "pack_words" : "pack_weights", type, bindings));
    return matrix;
}

// The constants of generators/sum_weights.cpp.
Status bind_corrections(Planner& planner, const Filter& filter, const Packing& packing, Bindings& bindings) {
    const int64_t block = packing.block_columns;
    HALOPS_LET(corrections, planner.constant(2 * packing.columns() * 4));
    Bindings sums = bind_source(planner, filter, {*planner.given(&Weights::weights), source_axes(filter)}, packing);
    sums.arrays["output"] = {
        corrections, {{block, 1}, {packing.columns() / block, block}, {2, packing.columns()}}, Sharing::constant};
    sums.set("input_zero", filter.input.quantization.zero_point - (filter.input.type == DataType::u8 ? 128 : 0));
    sums.set("padded_terms", 4 * packing.rows);
    bindings.arrays["corrections"] = {corrections, {}, Sharing::constant};
    bindings.set("fixed_has_weight_zeros", has_weight_zeros(filter));
    return planner.pack("sum_weights", DataType::u8, sums);
}

Result<Place> pack_weights(Planner& planner, const Filter& filter, std::optional<Place> source, const Packing& packing,
                           WeightStorage storage) {
    if (storage != WeightStorage::texture)
        return pack_matrix(planner, filter, filter.weight_type(), source, source_axes(filter), packing);
    const ImageDesc image = choose_storage(filter, planner.target().device).image;
    HALOPS_LET(matrix, pack_matrix(planner, filter, image.type, source, source_axes(filter),
                                   {4 * image.row_pitch, 1, 1, image.height}));
    return planner.image_of(matrix, image);
}

}  // namespace

Packing Packing::whole(const Filter& filter, int lanes) {
    return {round_up(filter.out_per_group, lanes), 1, 1, filter.terms()};
}

int64_t terms_per_tap(const Filter& filter, const Tile& tile) {
    return contract::in_words(tile) ? divide_up(filter.in_per_group * bytes_of(filter.input.type), 4)
                                    : filter.in_per_group;
}

Packing Packing::in_blocks(const Filter& filter, const Tile& tile) {
    const int64_t block = contract::block_columns(tile);
    const int64_t terms = filter.window.taps() * terms_per_tap(filter, tile);
    const bool in_words = contract::in_words(tile);
    return {block,
            divide_up(filter.out_per_group, block),
            filter.groups,
            tile.aligned_input || in_words ? round_up(terms, contract::step_terms(tile)) : terms,
            in_words,
            tile.matrix,
            tile.matrix && tile.fast};
}

Status bind_weights(Planner& planner, const Filter& filter, const FilterArrays& arrays, const Packing& packing,
                    WeightStorage storage, const std::string& prefix, Bindings& bindings) {
    HALOPS_LET(weights, pack_weights(planner, filter, planner.given(arrays.weights), packing, storage));
    // A bias packs as the weights of a 1x1 filter with one input channel.
    Packing one_row = packing;
    one_row.rows = 1;
    one_row.in_words = false;
    HALOPS_LET(bias, pack_matrix(planner, filter, filter.bias_type(), planner.given(arrays.bias),
                                 {{filter.out_channels(), 1}, {1, 1}, {1, 1}}, one_row));

    bindings.arrays[prefix + "weights"] = {weights, {}, Sharing::constant};
    bindings.arrays[prefix + "bias"] = {bias, {}, Sharing::constant};
    bindings.set(prefix + "packed_rows", packing.rows);
    bindings.set(prefix + "packed_columns", packing.columns());
    bindings.set(prefix + "blocks_per_group", packing.blocks_per_group);
    return {};
}

Status bind_filter(Planner& planner, const Filter& filter, const FilterArrays& arrays, const Packing& packing,
                   const Variant& variant, int lanes, Bindings& bindings) {
    HALOPS_TRY(check_arithmetic(planner, filter, variant.tile, lanes));
    if (packing.in_words && is_8_bit(filter.input.type))
        HALOPS_TRY(bind_corrections(planner, filter, packing, bindings));
    bind_chain(planner.node(), filter.desc.post_ops, variant.tile.aligned_output ? lanes : 1, bindings);
    if (is_8_bit(filter.input.type)) HALOPS_TRY(bind_quantization(planner, filter, packing.group_columns(), bindings));
    return bind_weights(planner, filter, arrays, packing, variant.storage, "", bindings);
}

}  // namespace halops::detail
