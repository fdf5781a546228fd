// A stem: what is computed. It is a convolution of few channels on matrix units, whose input has any strides and type,
// and goes through a head on its way to f16. contract/stem.h says how the input is staged.
#include "schedules/stem.h"

#include "contract/stem.h"
#include "contract/steps.h"
#include "generators/filter.h"
#include "generators/fusion.h"
#include "generators/pixel_order.h"
#include "generators/storage_types.h"
#include "generators/window.h"

namespace halops::generators {
namespace {

// Defines the patch, which is so wide and starts at this (x, y, batch) of the input. Padding is zero after the head.
void stage_patch(schedules::StemStages& s, const Tile& tile, const Expr& width, const std::array<Expr, 3>& corner) {
    const auto real = [](const std::string& name, const Expr& wanted, const Tensor::At& at, bool is_shared) {
        return of_any_type(name, [&](DataType type) {
            Tensor array = Tensor::strided(name, stored_type(type), 4);
            if (is_shared) array.share_reads();
            return to_number(type, name, array.read_if(wanted, at));
        });
    };
    const int items = contract::stem_items(tile);
    const Expr place = s.turn * items + s.item, row = place / width;
    const Tensor::At at = {s.e, corner[0] + place % width, corner[1] + row, corner[2]};
    // The driver drops the turns and the channels that a layer does not have.
    const auto has = [](const Expr& channel) { return channel < Kernel::scalar("fixed_channels"); };
    const Expr inside = s.turn < Kernel::scalar("fixed_turns") && row < Kernel::scalar("patch_height") &&
                        Tensor::strided("input", Halide::Float(32), 4).contains({at[0], at[1], at[2]}, 1);
    s.elements(s.e, s.turn, s.item, s.block) = real("input", has(s.e) && inside, at, false);

    const auto after_head = [&](const Expr& channel) {
        std::vector<Expr> arguments = {s.elements(channel, s.turn, s.item, s.block)};
        for (size_t i = 1; i < contract::kMostHeadInputs; ++i)
            arguments.push_back(real(contract::kInputNames[i], has(channel), {channel, 0, 0, corner[2]}, true));
        return select(has(channel) && inside, compiler::call_hook("head", Halide::Float(32), arguments), 0.0F);
    };
    s.words(s.e, s.turn, s.item, s.block) =
        call("matrix_halves", Halide::UInt(32), {after_head(2 * s.e), after_head(2 * s.e + 1)});
    s.patch(s.e, s.item, s.turn, s.block) = s.words(s.e, s.turn, s.item, s.block);
}

void stem(Kernel& kernel, const Parameters& parameters) {
    using namespace contract;
    schedules::check_stem(parameters);
    const Tile& tile = parameters.tile;
    schedules::StemStages s;
    const Var e = s.e, r = s.r, m = s.m, n = s.n, chunk = s.chunk, odd = s.odd, slab = s.slab, lane = s.lane,
              warp = s.warp, block = s.block;
    const int lanes = stem_lanes(tile), fragments_in_vector = lanes / 2, places = stem_places(tile);
    const Tensor output = Tensor::output(kernel, parameters, lanes);
    const PackedFilter weights(kernel, parameters, "", kStemBlock, 4);
    const Window window(kernel, tile);
    const PixelOrder tiles(kernel, output.extents(), tile.patch_columns, stem_rows(tile));
    const std::array<Expr, 3> corner = tiles.corner(block);
    const Expr width = Kernel::scalar("patch_width"), row = lane / 4, quarter = lane % 4;
    stage_patch(s, tile, width, {window.x(corner[0], 0), window.y(corner[1], 0), corner[2]});

    // Where in the tile a fragment's pixels are.
    const int fragments_in_row = tile.patch_columns / kFragmentPixels;
    const Expr first_x = n % fragments_in_row * kFragmentPixels;
    const Expr y = warp * (tile.columns / tile.patch_columns) + n / fragments_in_row;
    const auto staged_word = [&](int words_in_tap) {
        const Expr tap = (chunk * 4 + quarter) * (4 / words_in_tap) + e / words_in_tap, tap_y = tap / window.x.size;
        const Expr offset = tap_y * window.y.dilation * width + tap % window.x.size * window.x.dilation;
        const Expr place = y * window.y.stride * width + (first_x + row) * window.x.stride +
                           select(tap_y < window.y.size, offset, places);
        const Expr at = Halide::Internal::promise_clamped(min(place, places - 1), 0, places - 1);
        return s.patch(e % words_in_tap, at % stem_items(tile), at / stem_items(tile), block);
    };
    s.b(e, n, chunk, lane, warp, block) = select(flag("has_two_words"), staged_word(2), staged_word(1));

    // The first of a lane's two channels in a fragment.
    const auto first_channel = [&](const Expr& vector) {
        return slab * tile.channels + vector * kStemBlock + row * lanes;
    };
    const Expr o = first_channel(m / fragments_in_vector) + m % fragments_in_vector * 2;
    s.a(e, r, m, chunk, slab, lane, warp, block) = weights.in_block(
        o / kStemBlock, chunk * kChunkWords, ((o / 2 % 2 * 2 + r) * kWarp + o / 4 % 8 * 4 + quarter) * 4 + e);
    s.bias(e, m, slab, lane, warp, block) =
        compiler::read({"bias", Halide::Float(32), lanes, true}, always(), first_channel(m) + e, 0);
    s.start(e, m, slab, lane, warp, block) =
        s.bias(m % fragments_in_vector * 2 + e / 2, m / fragments_in_vector, slab, lane, warp, block);

    const RDom chunks(0, Kernel::scalar("fixed_chunks"), "chunks");
    const std::vector<Var> of_sum = {e, m, n, slab, lane, warp, block};
    s.sum(of_sum) = s.start(e, m, slab, lane, warp, block);
    s.sum(of_sum) = call("matrix_f16", Halide::Float(32),
                         {s.a(e, 0, m, chunks, slab, lane, warp, block), s.a(e, 1, m, chunks, slab, lane, warp, block),
                          s.b(e, n, chunks, lane, warp, block), s.sum(of_sum)});

    const std::vector<Var> of_output = {e, m, odd, n, slab, lane, warp, block};
    const Tensor::At at = {first_channel(m) + e, corner[0] + first_x + quarter * 2 + odd, corner[1] + y, corner[2]};
    const Expr inside = output.contains({at[0], at[1], at[2]});
    s.pixel(of_output) = s.sum(e % 2 * 2 + odd, m * fragments_in_vector + e / 2, n, slab, lane, warp, block);
    s.result(of_output) = narrow(DataType::f16, apply_tail(kernel, output, s.pixel(of_output), at, inside));
    s.store(of_output) = output.write_if(inside, at, s.result(of_output));
    kernel.launch_over(s.store, {lanes, tile.channels / (8 * lanes), 2, tile.columns / kFragmentPixels,
                                 Kernel::scalar("fixed_slabs"), kWarp, tile.pixel_threads, tiles.patches()});
    schedules::stem(s, tile);
}

const Generator kStem("stem", stem, "a convolution of up to four channels, which casts its input as it reads it",
                      Meanings{{"matrix=false", "it must be true"},
                               {"aligned_output=false", "it must be true"},
                               {"columns=1", "output pixels per warp"},
                               {"channels=1", "output channels that a warp adds up at once"},
                               {"pixel_threads=1", "warps in a group"},
                               {"patch_columns=1", "the width of a group's tile of output pixels"},
                               {"depth=4", "the most input pixels that a work item stages"}});

}  // namespace
}  // namespace halops::generators
