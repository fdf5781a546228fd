#include "runtime/operators/convolution/weights.h"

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

// `pitch` counts elements. With no source the matrix is zeros.
Result<Place> pack_matrix(Planner& planner, const Filter& filter, DataType type, const BoundArray& source,
                          int64_t pitch) {
    const int64_t rows = source.axes[1].extent * source.axes[2].extent;
    const int64_t bytes = pitch * rows * (is_8_bit(type) ? 2 : bytes_of(type));
    if (!source.place) return planner.constant(bytes, [bytes](const Array&) { return std::vector<uint8_t>(bytes); });

    HALOPS_LET(matrix, planner.constant(bytes));
    const int flip = type == DataType::s8 ? 128 : 0;
    Bindings bindings;
    bindings.arrays["input"] = source;
    bindings.arrays["output"] = {matrix, {{filter.packed_columns(), 1}, {rows, pitch}}, Sharing::constant};
    bindings.set("out_per_group", filter.out_per_group);
    bindings.set("flip", flip);
    bindings.set("zero_point", filter.desc.weight_quantization.zero_point + flip);
    HALOPS_TRY(planner.pack("pack_weights", type, bindings));
    return matrix;
}

}  // namespace

Status bind_weights(Planner& planner, const Filter& filter, const FilterArrays& arrays, WeightStorage storage,
                    const std::string& prefix, Bindings& bindings) {
    const int64_t columns = filter.packed_columns();
    const bool as_texture = storage == WeightStorage::texture;
    const ImageDesc image = as_texture ? choose_storage(filter, planner.target().device).image : ImageDesc();
    HALOPS_LET(matrix,
               pack_matrix(planner, filter, filter.weight_type(), {planner.given(arrays.weights), source_axes(filter)},
                           as_texture ? 4 * image.row_pitch : columns));
    bindings.arrays[prefix + "weights"] = {as_texture ? planner.image_of(matrix, image) : matrix,
                                           {{columns, 1}, {filter.terms(), columns}},
                                           Sharing::constant};

    // A bias packs as the weights of a 1x1 filter with one input channel.
    HALOPS_LET(bias, pack_matrix(planner, filter, filter.bias_type(),
                                 {planner.given(arrays.bias), {{filter.out_channels(), 1}, {1, 1}, {1, 1}}}, columns));
    bindings.arrays[prefix + "bias"] = {bias, {{columns, 1}}, Sharing::constant};
    return {};
}

}  // namespace halops::detail
