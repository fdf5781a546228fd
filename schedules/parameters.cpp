#include "schedules/parameters.h"

namespace halops::schedules {

void check_abilities(const Parameters& parameters, int abilities) {
    const Tile& tile = parameters.tile;
    const auto can = [&](Ability ability) { return (abilities & ability) != 0; };
    check_rule(parameters.is_float() || can(any_type) || (can(bytes) && parameters.type == DataType::u8),
               "type: this generator does not take it");
    check_rule(parameters.is_float() || !tile.compensated, "compensated: only for f32 and f16");
    check_rule(parameters.is_nhwc() || !(tile.aligned_input || tile.aligned_output),
               "aligned_input, aligned_output: only for layout=nhwc");
    check_rule(!parameters.has_texture() ||
                   (can(textures) && parameters.is_float() && parameters.is_nhwc() && tile.channels % 4 == 0),
               "storage: a texture is for depthwise and conv, in f32 or f16 and NHWC, with channels in fours");
    check_rule(
        !tile.input_image || (can(input_images) && parameters.is_float() && tile.aligned_input),
        "input_image: only for the convolutions, squeeze-and-excite and pooling, in f32 or f16, with aligned_input");
    check_rule((tile.kernel == 0) == (tile.stride == 0), "kernel, stride: give both or neither");
    check_rule(tile.kernel == 0 || can(fixed_window), "kernel: this generator takes no fixed window");
    check_rule(tile.patch_columns * tile.patch_rows == 1 || can(patches),
               "patch_columns, patch_rows: only for separable, stem and the expansions");
    check_rule(!tile.fast || (can(fast) && !tile.compensated),
               "fast: only for depthwise and conv, and not compensated");
    check_rule(!tile.dot || (can(words) && parameters.type == DataType::u8), "dot: only for conv in u8");
    check_rule(!tile.matrix || can(words), "matrix: only for conv");
    check_rule(!tile.patch || can(patch), "patch: only for conv");
    check_rule(!tile.lazy || tile.kernel > 0, "lazy: only with a fixed window");
    check_rule(tile.stack == 1 || (can(stacks) && tile.kernel > 0), "stack: only for depthwise, with a fixed window");
    check_rule(tile.stages == 1 || (can(warpgroup) && tile.matrix), "stages: only for conv, with matrix");
    check_rule(tile.slices == 1 || can(slices), "slices: this generator does not split its sums");
}

}  // namespace halops::schedules
