#include "generators/expansion/expansion.h"

#include "generators/fusion.h"

namespace halops::generators {
namespace {

using namespace Halide;
using namespace contract;
using Stages = schedules::ExpansionStages;

// The pixels that a work group expands, numbered row by row.
class Halo {
public:
    Halo(Kernel& kernel, const Parameters& parameters, TileOfBlock place)
        : input_(kernel, "input", parameters.tile.matrix ? UInt(32) : stored_type(parameters.type), Layout::nhwc, 4),
          shape_(parameters.tile),
          window_(kernel, parameters.tile),
          place_(std::move(place)),
          is_lazy_(parameters.tile.lazy) {}

    // As it is stored, and on matrix units a word at a time. It is zero outside the input.
    Expr input(const Expr& channel, const Expr& pixel) const {
        return input_.read_if(input_.contains({channel}) && is_in_image(pixel), at(channel, pixel));
    }
    // The depthwise stage pads what has been expanded, so there the rest is zero.
    Expr is_in_image(const Expr& pixel) const {
        const Tensor::At position = at(0, pixel);
        return input_.contains({position[0], position[1], position[2]}, 1);
    }
    // Where in the halo it is.
    Expr place_of(const Expr& pixel) const {
        if (!is_lazy_) return pixel;
        const auto before = [&](const WindowAxis& axis) { return clamp(axis.padding, 0, shape_.most_padding); };
        return (pixel / shape_.expanded_columns + before(window_.y)) * shape_.halo_columns +
               pixel % shape_.expanded_columns + before(window_.x);
    }

private:
    Tensor::At at(const Expr& channel, const Expr& pixel) const {
        if (is_lazy_) return {channel, pixel % shape_.expanded_columns, pixel / shape_.expanded_columns, place_.image};
        return {channel, window_.x(place_.left, pixel % shape_.halo_columns),
                window_.y(place_.top, pixel / shape_.halo_columns), place_.image};
    }

    Tensor input_;
    Expansion shape_;
    Window window_;
    TileOfBlock place_;
    bool is_lazy_;
};

Expr bias_of(const PackedFilter& layer, const Expr& column) {
    return layer.constants(column)("bias", Float(32), 0);
}

// Each work item writes its `activated` to the place that `to` gives for (e, r, n, lane, part).
void share_activated(Stages& s, const Tile& tile, const Halo& halo,
                     const std::function<std::pair<Expr, Expr>(const RDom&)>& to) {
    const Expansion shape(tile);
    const RDom own(0, shape.vector, 0, tile.matrix ? 2 : 1, 0, shape.turns, 0, shape.lanes, 0, shape.parts, "own");
    const auto [channel, pixel] = to(own);
    s.expanded(s.e, s.pixel, s.group, s.step, s.block) =
        tile.lazy ? cast(s.activated.type(), 0) : undef(s.activated.type());
    s.expanded(channel, halo.place_of(pixel), s.group, s.step, s.block) =
        s.activated(own[0], own[1], own[2], own[3], own[4], s.group, s.step, s.block);
}

void expand_on_matrix_units(Kernel& kernel, Stages& s, const Parameters& parameters, const Halo& halo,
                            const Expr& run) {
    const Expansion shape(parameters.tile);
    const PackedFilter packed(kernel, parameters, "expand_", kWarp, 4);
    const Expr block = run * shape.groups + s.group, row = s.lane / 4, quarter = s.lane % 4;
    const auto first_pixel = [&](const Expr& part, const Expr& n) {
        return (part * shape.turns + n) * kFragmentPixels;
    };

    const Expr word = s.chunk * kChunkWords + quarter * 4 + s.e;
    s.inputs(s.own({s.e, s.n, s.chunk})) = halo.input(word, first_pixel(s.part, s.n) + row);
    s.expand_weights(s.own({s.e, s.r, s.m, s.chunk})) =
        packed.in_block(block, s.chunk * kChunkWords, ((s.m * 2 + s.r) * kWarp + s.lane) * 4 + s.e);
    s.expand_bias(s.own({s.e})) = bias_of(packed, block * kWarp + row * 4 + s.e);

    // There are few chunks. Knowing how many, the driver reads several at once.
    const RDom terms(0, 1, 0, Kernel::scalar("fixed_input_chunks"), "input_terms");
    const std::vector<Var> at = s.own({s.e, s.m, s.n});
    s.expand_sum(at) = s.of_item(s.expand_bias, {s.m * 2 + s.e / 2});
    s.expand_sum(at) = call("matrix_f16", Float(32),
                            {s.of_item(s.expand_weights, {s.e, terms.x, s.m, terms.y}),
                             s.of_item(s.expand_weights, {s.e, terms.x + 1, s.m, terms.y}),
                             s.of_item(s.inputs, {s.e, s.n, terms.y}), s.expand_sum(at)});

    const auto value = [&](int half) {
        return apply_activations("expand", s.of_item(s.expand_sum, {half * 2 + s.r, s.e, s.n}));
    };
    s.activated(s.own({s.e, s.r, s.n})) =
        word_of_halves(halo.is_in_image(first_pixel(s.part, s.n) + quarter * 2 + s.r), value(0), value(1));
    share_activated(s, parameters.tile, halo, [&](const RDom& own) {
        return std::pair{own[3] / 4 * 2 + own[0], first_pixel(own[4], own[2]) + own[3] % 4 * 2 + own[1]};
    });
}

void expand_in_vectors(Kernel& kernel, Stages& s, const Parameters& parameters, const Halo& halo, const Expr& run) {
    const Expansion shape(parameters.tile);
    const PackedFilter packed = plain_layer(kernel, parameters, "expand_");
    const Expr channel = run * parameters.tile.depth + s.lane * 4 + s.e, pixel = s.n * shape.parts + s.part;

    s.inputs(s.own({s.e, s.n, s.chunk})) = widen(parameters.type, halo.input(s.chunk * 4 + s.e, pixel));
    s.expand_weights(s.own({s.e, s.r, s.m, s.chunk})) = packed.weight(channel, s.chunk * 4 + s.r);
    s.expand_bias(s.own({s.e})) = bias_of(packed, channel);

    const RDom terms(0, 4, 0, Kernel::scalar("input_chunks"), "input_terms");
    add_up(s.expand_sum, s.own({s.e, s.m, s.n}), s.of_item(s.expand_bias, {s.e}),
           s.of_item(s.inputs, {terms.x, s.n, terms.y}) * s.of_item(s.expand_weights, {s.e, terms.x, s.m, terms.y}));
    s.activated(s.own({s.e, s.r, s.n})) =
        select(halo.is_in_image(pixel), apply_activations("expand", s.of_item(s.expand_sum, {s.e, s.r, s.n})), 0.0F);
    share_activated(s, parameters.tile, halo, [&](const RDom& own) {
        return std::pair{own[3] * 4 + own[0], (own[2] + own[1]) * shape.parts + own[4]};
    });
}

}  // namespace

TileOfBlock::TileOfBlock(Kernel& kernel, const Tensor& output, const Tile& tile, const Expr& runs, const Var& block) {
    const Expr across = kernel.derive("tiles_across", (output.extent(1) + (tile.columns - 1)) / tile.columns);
    const Expr down = kernel.derive("tiles_down", (output.extent(2) + (tile.rows - 1)) / tile.rows);
    run = block % runs;
    left = block / runs % across * tile.columns;
    top = block / runs / across % down * tile.rows;
    image = block / runs / across / down;
    blocks = runs * across * down * output.extent(3);
}

// A warp's two patches are half a tile apart, which puts them on different banks for most tiles.
OwnPatch::OwnPatch(const Tile& tile, const Expr& lane, const Expr& part, const Expr& group) {
    const int across = tile.columns / tile.patch_columns;
    const Expr patch = tile.matrix ? part + lane / kChunkWords * Expansion(tile).parts : part;
    channel = tile.matrix ? group * kWarp + lane % kChunkWords * 2 : lane * 4;
    left = patch % across * tile.patch_columns;
    top = patch / across * tile.patch_rows;
}

void expand_and_filter(Kernel& kernel, Stages& s, const Parameters& parameters, const TileOfBlock& place,
                       const Expr& run) {
    const Tile& tile = parameters.tile;
    const Halo halo(kernel, parameters, place);
    (tile.matrix ? expand_on_matrix_units : expand_in_vectors)(kernel, s, parameters, halo, run);

    const OwnPatch patch(tile, s.lane, s.part, s.group);
    const PackedFilter packed = plain_layer(kernel, parameters, "depthwise_");
    const Expr channel = run * tile.depth + patch.channel + s.e;
    s.taps(s.own({s.e, s.x, s.y})) = packed.stored_weight(channel, s.y * tile.kernel + s.x);
    s.weight(s.own({s.e, s.x, s.y})) = widen(parameters.type, s.of_item(s.taps, {s.e, s.x, s.y}));
    s.bias(s.own({s.e})) = bias_of(packed, channel);

    const RDom tap(0, tile.kernel, 0, tile.kernel, "tap");
    const Expr under = ((patch.top + s.y) * tile.stride + tap.y) * Expansion(tile).halo_columns +
                       (patch.left + s.x) * tile.stride + tap.x;
    const Expr held =
        s.expanded(tile.matrix ? s.lane % kChunkWords : patch.channel + s.e, under, s.group, s.step, s.block);
    const Expr source = tile.matrix ? call("half_of", Float(32), {held, s.e}) : held;
    const std::vector<Var> at = s.own({s.e, s.x, s.y});
    s.filtered(at) = apply_activations(
        "mid", add_up(s.sum, at, s.of_item(s.bias, {s.e}), source * s.of_item(s.weight, {s.e, tap.x, tap.y})));
}

Expr has_expanded(Kernel& kernel, const Expr& channel) {
    return channel / 4 < kernel.derive("expanded_vectors", Kernel::scalar("expanded") / 4);
}

Expr word_of_halves(const Expr& wanted, const Expr& low, const Expr& high) {
    return call("word_if", UInt(32), {wanted, call("matrix_halves", UInt(32), {low, high})});
}

PackedFilter plain_layer(Kernel& kernel, Parameters parameters, const std::string& prefix) {
    const int lanes = Expansion(parameters.tile).vector;
    parameters.tile.matrix = false;
    return {kernel, parameters, prefix, 0, lanes};
}

Meanings expansion_meanings() {
    return window_meanings() + alignment_meanings() +
           Meanings{{"columns=1", "the width of a work group's tile of outputs"},
                    {"rows=1", "its height"},
                    {"patch_columns=1", "the width of the patch of it that a work item filters"},
                    {"patch_rows=1", "its height"},
                    {"depth=4", "expanded channels that a work group takes at a time"},
                    {"lazy=false", "take only images that fit in one tile, and expand none of their padding"},
                    {"matrix=false", "the 1x1 convolutions run on matrix units; only for f16"}};
}

}  // namespace halops::generators
