// An inverted residual in one launch: what is computed. A second 1x1 convolution projects what has been expanded and
// filtered, a step of channels at a time. The residual is an operand of its tail.
#include "generators/expansion/expansion.h"

namespace halops::generators {
namespace {

using namespace Halide;
using namespace contract;
using schedules::ExpansionStages;
using schedules::ProjectionStages;

// Past the last expanded channel it is zero, as a zero weight alone would not cancel a NaN.
void share_filtered(Kernel& kernel, const ExpansionStages& s, ProjectionStages& last, const Tile& tile) {
    const Expansion shape(tile);
    const RDom own(0, tile.matrix ? 1 : 4, 0, tile.patch_columns, 0, tile.patch_rows, 0, shape.lanes, 0, shape.parts,
                   "own");
    const OwnPatch patch(tile, own[3], own[4], s.group);
    const auto value = [&](const Expr& e) -> Expr {
        return s.filtered(e, own[1], own[2], own[3], own[4], s.group, s.step, s.block);
    };
    const Expr exists = has_expanded(kernel, s.step * tile.depth + patch.channel);
    const Expr stored = tile.matrix ? word_of_halves(exists, value(0), value(1)) : select(exists, value(own[0]), 0.0F);
    last.between(s.e, s.pixel, s.group, s.step, s.block) = undef(stored.type());
    last.between((tile.matrix ? own[3] % kChunkWords : patch.channel) + own[0],
                 (patch.top + own[2]) * tile.columns + patch.left + own[1], s.group, s.step, s.block) = stored;
}

// Where an element of `quad` belongs: its channel among the block's, and its pixel of the tile.
using Owner = std::pair<Expr, Expr>;

Owner project_on_matrix_units(const ExpansionStages& s, ProjectionStages& last, const Tile& tile, const Filter& filter,
                              const Expr& run) {
    const Expansion shape(tile);
    const Projection shares(tile);
    const Expr warp = s.group * shape.parts + s.part, row = s.lane / 4, quarter = s.lane % 4;
    const Expr first_channel = warp % shares.across * kWarp;
    const Expr first_pixel = (warp / shares.across * shares.turns + s.n) * kFragmentPixels;

    last.weights(s.own({s.e, s.r, s.m, s.chunk})) =
        filter.packed.in_block(run, (s.step * shape.groups + s.chunk) * kChunkWords,
                               first_channel * kChunkWords + ((s.m * 2 + s.r) * kWarp + s.lane) * 4 + s.e);
    last.pixels(s.own({s.e, s.n, s.chunk})) =
        last.between(quarter * 4 + s.e, min(first_pixel + row, shape.pixels - 1), s.chunk, s.step, s.block);

    const RDom terms(0, 1, 0, shape.groups, 0, Kernel::scalar("steps"), "terms");
    const auto weights = [&](const Expr& r) -> Expr {
        return last.weights(s.e, r, s.m, terms.y, s.lane, s.part, s.group, terms.z, s.block);
    };
    const std::vector<Var> at = {s.e, s.m, s.n, s.lane, s.part, s.group, s.block};
    last.sum(at) = 0.0F;
    last.sum(at) = call("matrix_f16", Float(32),
                        {weights(terms.x), weights(terms.x + 1),
                         last.pixels(s.e, s.n, terms.y, s.lane, s.part, s.group, terms.z, s.block), last.sum(at)});
    last.quad(at) = last.sum(s.e % 2 * 2 + s.m, s.e / 2, s.n, s.lane, s.part, s.group, s.block);
    return {first_channel + row * 4 + s.e, first_pixel + quarter * 2 + s.m};
}

Owner project_in_vectors(const ExpansionStages& s, ProjectionStages& last, const Tile& tile, const Filter& filter,
                         const Expr& run) {
    const Expansion shape(tile);
    const Expr channel = (s.m * shape.lanes + s.lane) * 4 + s.e, pixel = s.n * shape.parts + s.part;
    last.weights(s.own({s.e, s.r, s.m, s.chunk})) =
        filter.arithmetic.weight(filter.packed.in_block(run, s.step * tile.depth + s.chunk * 4 + s.r, channel));
    last.pixels(s.own({s.e, s.n, s.chunk})) = last.between(s.chunk * 4 + s.e, pixel, s.group, s.step, s.block);

    const RDom terms(0, 4, 0, shape.lanes, 0, Kernel::scalar("steps"), "terms");
    const std::vector<Var> at = {s.e, s.m, s.n, s.lane, s.part, s.group, s.block};
    last.quad(at) = add_up(last.sum, at, 0.0F,
                           last.pixels(terms.x, s.n, terms.y, s.lane, s.part, s.group, terms.z, s.block) *
                               last.weights(s.e, terms.x, s.m, terms.y, s.lane, s.part, s.group, terms.z, s.block));
    return {channel, pixel};
}

void inverted_residual(Kernel& kernel, const Parameters& parameters) {
    const Tile& tile = parameters.tile;
    schedules::check_projection(parameters);
    const Expansion shape(tile);
    const Filter filter(kernel, parameters, 4, tile.channels);
    ExpansionStages s;
    ProjectionStages last;
    const TileOfBlock place(kernel, filter.output, tile, Kernel::scalar("blocks_per_group"), s.block);

    expand_and_filter(kernel, s, parameters, place, s.step);
    share_filtered(kernel, s, last, tile);
    const auto [own_channel, pixel] =
        (tile.matrix ? project_on_matrix_units : project_in_vectors)(s, last, tile, filter, place.run);

    const Expr channel = place.run * tile.channels + own_channel;
    const Tensor::At position = {channel, place.left + pixel % tile.columns, place.top + pixel / tile.columns,
                                 place.image};
    const Expr inside = pixel < shape.pixels && filter.output.contains(position);
    const std::vector<Var> at = last.quad.args();
    last.result(at) = filter.finish(last.quad(at) + filter.arithmetic.start(filter.packed.constants(channel)), channel,
                                    position, inside);
    s.store(at) = filter.output.write_if(inside, position, last.result(at));

    const Projection shares(tile);
    kernel.launch_over(s.store, {4, tile.matrix ? 2 : shares.across, shares.turns, shape.lanes, shape.parts,
                                 shape.groups, place.blocks});
    schedules::inverted_residual(s, last, tile);
}

const Generator kInvertedResidual("inverted_residual", inverted_residual,
                                  "a 1x1, a depthwise and another 1x1 convolution in one launch",
                                  expansion_meanings() + Meanings{{"channels=1", "output channels per work group"}});

}  // namespace
}  // namespace halops::generators
