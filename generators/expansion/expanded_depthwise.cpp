// A 1x1 convolution and a depthwise one in one launch: what is computed. Before squeeze-and-excite, each block also
// works out its share of that operator's first layer, as the generator `squeeze` would from the stored result.
#include "generators/expansion/expansion.h"

namespace halops::generators {
namespace {

void expanded_depthwise(Kernel& kernel, const Parameters& parameters) {
    const Tile& tile = parameters.tile;
    schedules::check_expansion(parameters);
    const contract::Expansion shape(tile);
    schedules::check_rule(tile.depth <= shape.lanes * shape.parts, "depth: at most the lanes times the parts");
    const Tensor output = Tensor::output(kernel, parameters, shape.vector);
    schedules::ExpansionStages s;
    schedules::MeanStages means;
    const TileOfBlock place(kernel, output, tile, Kernel::scalar("runs"), s.block);
    expand_and_filter(kernel, s, parameters, place, place.run);

    const OwnPatch patch(tile, s.lane, s.part, s.group);
    const Expr first_channel = place.run * tile.depth;
    const auto position = [&](const Expr& x, const Expr& y) -> Tensor::At {
        return {first_channel + patch.channel + s.e, place.left + patch.left + x, place.top + patch.top + y,
                place.image};
    };
    const auto filtered = [&](const Expr& x, const Expr& y) -> Expr {
        return s.filtered(s.e, x, y, s.lane, s.part, s.group, 0, s.block);
    };

    Expr of_patch = 0.0F;
    for (int y = 0; y < tile.patch_rows; ++y) {
        for (int x = 0; x < tile.patch_columns; ++x)
            of_patch += select(output.contains(position(x, y)), filtered(x, y), 0.0F);
    }
    means.patch_sum(s.e, s.lane, s.part, s.group, s.block) = select(flag("squeezes"), of_patch, 0.0F);
    Expr of_tile = 0.0F;
    for (int i = 0; i < shape.patches; ++i) {
        const int run = tile.depth / shape.groups;
        const Expr lane = s.e % run / shape.vector + i / shape.parts * contract::kChunkWords;
        of_tile += means.patch_sum(s.e % shape.vector, lane, i % shape.parts, s.e / run, s.block);
    }
    means.mean(s.e, s.block) = of_tile / kernel.derive("pixels", cast<float>(output.extent(1) * output.extent(2)));

    // Each of the first work items has a vector of the squeezed channels.
    const PackedFilter squeeze = plain_layer(kernel, parameters, "first_");
    const Tensor shares = Tensor::strided("shares", Halide::Float(32), 2);
    const Expr first_squeezed = ((s.group * shape.parts + s.part) * shape.lanes + s.lane) * shape.vector;
    const Expr squeezed = first_squeezed + s.e;
    Expr share = 0.0F;
    for (int c = 0; c < tile.depth; ++c) share += squeeze.weight(squeezed, first_channel + c) * means.mean(c, s.block);
    const Expr write_share = select(s.x == 0 && s.y == 0 && first_squeezed < shares.extent(0),
                                    shares.write_if(shares.contains({squeezed}), {squeezed, s.block}, share), 0);

    // Any constant stands for no write. Were this one 0 too, Halide would join the two selects, and the runtime could
    // not cut the shares out of the text.
    const Expr write_if_squeezed = select(flag("squeezes"), write_share, 1);

    const Tensor::At at = position(s.x, s.y);
    s.store(s.e, s.x, s.y, s.lane, s.part, s.group, s.block) =
        output.write_if(output.contains(at), at, narrow(parameters.type, filtered(s.x, s.y))) + write_if_squeezed;
    kernel.launch_over(s.store, {shape.vector, tile.patch_columns, tile.patch_rows, shape.lanes, shape.parts,
                                 shape.groups, place.blocks});
    schedules::expanded_depthwise(s, means, tile);
}

const Generator kExpandedDepthwise("expanded_depthwise", expanded_depthwise,
                                   "a 1x1 and a depthwise convolution in one launch", expansion_meanings());

}  // namespace
}  // namespace halops::generators
