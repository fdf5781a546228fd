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

// With no source the matrix is zeros.
Result<Place> pack_matrix(Planner& planner, const Filter& filter, DataType type, std::optional<Place> source,
                          std::vector<Axis> axes, const Packing& packing) {
    const int64_t bytes = saturating_product({packing.columns(), packing.rows, is_8_bit(type) ? 2 : bytes_of(type)});
    if (!source) return planner.constant(bytes, [bytes](const Array&) { return std::vector<uint8_t>(bytes); });

    HALOPS_LET(matrix, planner.constant(bytes));
    const int64_t block = packing.block_columns;
    const int flip = type == DataType::s8 ? 128 : 0;
    Bindings bindings;
    bindings.arrays["input"] = {*source, std::move(axes)};
    bindings.arrays["output"] = {matrix,
                                 {{block, 1}, {packing.rows, block}, {packing.columns() / block, block * packing.rows}},
                                 Sharing::constant};
    bindings.set("out_per_group", filter.out_per_group);
    bindings.set("blocks_per_group", packing.blocks_per_group);
    bindings.set("flip", flip);
    bindings.set("zero_point", filter.desc.weight_quantization.zero_point + flip);
    HALOPS_TRY(planner.pack("pack_weights", type, bindings));
    return matrix;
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

Packing Packing::in_blocks(const Filter& filter, const Tile& tile) {
    const int64_t block = contract::block_columns(tile);
    return {block, divide_up(filter.out_per_group, block), filter.groups,
            tile.aligned_input ? round_up(filter.terms(), contract::step_terms(tile)) : filter.terms()};
}

Status bind_weights(Planner& planner, const Filter& filter, const FilterArrays& arrays, const Packing& packing,
                    WeightStorage storage, const std::string& prefix, Bindings& bindings) {
    HALOPS_LET(weights, pack_weights(planner, filter, planner.given(arrays.weights), packing, storage));
    // A bias packs as the weights of a 1x1 filter with one input channel.
    Packing one_row = packing;
    one_row.rows = 1;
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
    bind_chain(planner.node(), filter.desc.post_ops, variant.tile.aligned_output ? lanes : 1, bindings);
    if (is_8_bit(filter.input.type)) HALOPS_TRY(bind_quantization(planner, filter, packing.group_columns(), bindings));
    return bind_weights(planner, filter, arrays, packing, variant.storage, "", bindings);
}

}  // namespace halops::detail
