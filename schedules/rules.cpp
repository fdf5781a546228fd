#include "schedules/rules.h"

namespace halops::schedules {

void check_rules(Family family, const Parameters& parameters) {
    const auto require = [](bool holds, const char* rule) {
        if (!holds) throw std::invalid_argument(rule);
    };
    const Tile tile = parameters.tile();
    const DataType type = parameters.type;
    const bool is_float = type == DataType::f32 || type == DataType::f16;
    const bool is_nhwc = parameters.layout.value() == Layout::nhwc;
    const bool is_filter = family == Family::depthwise || family == Family::conv;
    const bool is_product = family == Family::conv || family == Family::separable;
    const int patch = tile.patch_columns * tile.patch_rows;

    require(is_float || family == Family::fc_weights || (is_filter && type == DataType::u8),
            "type: this generator does not take it");
    require(is_float || !tile.compensated, "compensated: only for f32 and f16");
    require(is_nhwc || !(tile.aligned_input || tile.aligned_output),
            "aligned_input, aligned_output: only for layout=nhwc");
    require(parameters.storage.value() == WeightStorage::buffer ||
                (is_filter && is_float && is_nhwc && tile.channels % 4 == 0),
            "storage: a texture is for depthwise and conv, in f32 or f16 and NHWC, with channels in fours");
    require((tile.kernel == 0) == (tile.stride == 0), "kernel, stride: give both or neither");
    require(tile.kernel == 0 || family == Family::depthwise || family == Family::separable,
            "kernel: only for depthwise and separable");
    require(patch == 1 || family == Family::separable, "patch_columns, patch_rows: only for separable");
    if (is_product) {
        require(tile.channels % 4 == 0 && tile.depth % 4 == 0, "channels, depth: each must be a multiple of 4");
        require(tile.columns * (tile.local ? tile.pixel_threads : 1) % patch == 0,
                "patch_columns, patch_rows: their product must divide columns (times pixel_threads, if local)");
        require(tile.local || family == Family::conv || tile.columns == patch,
                "columns: without local memory it must be one patch");
        require(!tile.compensated || (tile.slices == 1 && !tile.local),
                "compensated: only without slices and local memory");
    } else {
        require(tile.slices == 1, "slices: only for conv and separable");
        require(parameters.storage.value() == WeightStorage::buffer || tile.channels == 4,
                "channels: a depthwise texture needs exactly 4");
        require(type != DataType::u64 || tile.channels <= 4, "channels: at most 4 of u64");
        const int widest = family == Family::fc_weights && type == DataType::u8 ? 16 : 8;
        require(tile.channels <= widest && (tile.channels & (tile.channels - 1)) == 0,
                "channels: it must be 1, 2, 4 or 8");
        require(family == Family::depthwise || tile.channels == 1 || (tile.aligned_input && tile.aligned_output),
                "channels: more than 1 needs aligned_input and aligned_output");
    }
}

}  // namespace halops::schedules
