#include "generators/fragments.h"

#include <limits>

namespace halops::generators {
namespace {

using namespace Halide;
using namespace contract;

// A lane's words of a chunk: of the weights, for each of the two instructions, and of a pixel, for both.
struct Operands {
    std::array<Expr, 2> a;
    Expr b;

    Expr added_to(const Expr& sum, const char* instruction) const {
        return call(instruction, sum.type(), {a[0], a[1], b, sum});
    }
};

// The unit takes the top 11 bits of an f32, so a product is high * high + high * low + low * high. Both factors are
// scaled up first, so that a denormal has such parts too.
constexpr float kScale = 0x1p13F;

Expr scaled(const Expr& word) {
    return reinterpret<uint32_t>(strict_float(reinterpret<float>(word) * kScale));
}

Expr low_part(const Expr& word) {
    const Expr high = word & Internal::make_const(UInt(32), 0xffffe000);
    return reinterpret<uint32_t>(strict_float(reinterpret<float>(word) - reinterpret<float>(high)));
}

// The unit truncates as it adds, so the main products are added outside it. The others are too small for that to
// matter.
Expr add_split_products(const Expr& sum, const Expr& part, const Operands& given) {
    const Operands words = {{scaled(given.a[0]), scaled(given.a[1])}, scaled(given.b)};
    const Expr main = sum + words.added_to(0.0F, "matrix_tf32");
    const Expr one = Operands{{low_part(words.a[0]), low_part(words.a[1])}, words.b}.added_to(sum, "matrix_tf32");
    return select(part == 0, main, Operands{words.a, low_part(words.b)}.added_to(one, "matrix_tf32"));
}

// A scaled sum overflows sooner than the true one, and an Inf has a NaN for its low part. So a lane that is left with a
// sum that is not finite takes it again, term by term. `product` gives one term of the stages' own element.
Expr mended(schedules::MatrixStages& stages, const Tile& tile, const Expr& terms,
            const std::function<Expr(const Expr& term)>& product) {
    const auto& [e, m, odd, n, lane, warp, slice, block] =
        std::tie(stages.e, stages.m, stages.odd, stages.n, stages.lane, stages.warp, stages.slice, stages.block);
    const std::vector<Var> at = {e, m, odd, n, lane, warp, slice, block};
    Expr size = 0.0F;
    for (int i = 0; i < 4 * finished_fragments(tile); ++i)
        size += abs(stages.joined(i % 4, m, odd, i / 4, lane, warp, slice, block));
    // Halide would turn `<=` round, into a test that a NaN passes.
    stages.is_lost(m, odd, lane, warp, slice, block) = select(size < std::numeric_limits<float>::max(), 0, 1);

    const Expr start = select(stages.is_lost(m, odd, lane, warp, slice, block) != 0, 0.0F,
                              stages.joined(at) * (1 / (kScale * kScale)));
    stages.mended(at) = add_up(stages.again, at, start, product(RDom(0, terms, "term")), true);
    return stages.mended(at);
}

// As for dot products, weights with zero points take a second product.
Expr add_byte_products(const Expr& sum, const Operands& words, const Expr& zeros) {
    const Expr plain = words.added_to(sum, "matrix_s8");
    return select(has_weight_zeros(), Operands{{zeros, zeros}, ~words.b}.added_to(plain, "matrix_s8"), plain);
}

}  // namespace

void multiply_fragments(Kernel& kernel, schedules::MatrixStages& stages, const Product& product,
                        const Parameters& parameters) {
    auto& [e, r, m, n, chunk, step, part, odd, place, pixel, lane, warp, slice, block, terms, weights, patch, a, b, sum,
           quad, joined, is_lost, again, mended_sum, result, store] = stages;
    const Tile& tile = parameters.tile;
    const int block_pixels = tile.columns * tile.pixel_threads, chunks = tile.depth / kChunkWords;
    const Expr channel_blocks = Kernel::scalar("blocks_per_group");
    const Expr pixel_blocks = kernel.derive("pixel_blocks", (product.pixels + (block_pixels - 1)) / block_pixels);
    const Expr group = block / channel_blocks / pixel_blocks;
    const Expr first_o = block % channel_blocks * block_columns(tile);
    const Expr first_pixel = block / channel_blocks % pixel_blocks * block_pixels;
    const Expr warp_o = warp % tile.threads * tile.channels, warp_pixel = warp / tile.threads * tile.columns;
    const Expr row = lane / 4, quarter = lane % 4;

    // A block's operands, and then a lane's.
    const Expr first_term = step * step_terms(tile) + chunk * kChunkWords;
    weights(place, chunk, step, block) = product.in_chunk(place, first_term, block % channel_blocks, group);
    patch(place, pixel, chunk, step, block) = product.patch(first_term + place, first_pixel + pixel, group);
    const Expr own_chunk = chunk * tile.slices + slice;
    a(e, r, m, chunk, step, lane, warp, slice, block) =
        weights(warp_o * kChunkWords + ((m * 2 + r) * kWarp + lane) * 4 + e, own_chunk, step, block);
    b(e, n, chunk, step, lane, warp, slice, block) =
        patch(quarter * 4 + e, warp_pixel + n * kFragmentPixels + row, own_chunk, step, block);

    terms = RDom(0, chunks, 0, product.steps, "terms");
    const Operands words = {{a(e, 0, m, terms.x, terms.y, lane, warp, slice, block),
                             a(e, 1, m, terms.x, terms.y, lane, warp, slice, block)},
                            b(e, n, terms.x, terms.y, lane, warp, slice, block)};
    const std::vector<Var> at = {e, part, m, n, lane, warp, slice, block};
    const bool is_split = splits_f32(parameters.type, tile);
    sum(at) = cast(parameters.is_float() ? Float(32) : Int(32), 0);
    if (!parameters.is_float()) {
        const Expr o = first_o + warp_o + m / 2 * 32 + row * 4 + m % 2 * 2 + e % 2;
        sum(at) = add_byte_products(sum(at), words,
                                    reinterpret<uint32_t>(product.constants(o, group)("corrections", Int(32), 1)));
    } else {
        sum(at) = is_split ? add_split_products(sum(at), part, words)
                           : words.added_to(sum(at), parameters.type == DataType::f16 ? "matrix_f16" : "matrix_tf32");
    }

    const auto own = [&, &stages = stages](int which) -> Expr {
        return stages.sum(stages.e % 2 * 2 + stages.odd, which, stages.m * 2 + stages.e / 2, stages.n, stages.lane,
                          stages.warp, stages.slice, stages.block);
    };
    quad(e, m, odd, n, lane, warp, slice, block) = is_split ? own(0) + own(1) : own(0);
    // Where there are more slices than fragments of pixels, the others finish pixels past the last.
    const int fragments = tile.columns / kFragmentPixels;
    const Expr share = tile.slices > fragments ? slice % fragments : n * tile.slices + slice;
    const Expr past = tile.slices > fragments ? select(slice < fragments, 0, product.pixels) : 0;
    Expr total = quad(e, m, odd, share, lane, warp, tile.slices == 1 ? Expr(slice) : 0, block);
    for (int other = 1; other < tile.slices; ++other) total += quad(e, m, odd, share, lane, warp, other, block);

    const Expr o = first_o + warp_o + m * 32 + row * 4 + e;
    const Expr own_pixel = first_pixel + warp_pixel + share * kFragmentPixels + quarter * 2 + odd + past;
    const std::vector<Var> output = {e, m, odd, n, lane, warp, slice, block};
    if (is_split) {
        joined(output) = total;
        total = mended(stages, tile, product.steps * step_terms(tile), [&](const Expr& k) {
            const Expr weight = product.in_chunk(place_of(o - first_o, k % kChunkWords), k / kChunkWords * kChunkWords,
                                                 stages.block % channel_blocks, group);
            return reinterpret<float>(weight) * reinterpret<float>(product.patch(k, own_pixel, group));
        });
    }
    result(output) = product.finish(total, o, own_pixel, group);
    store(output) = product.write(result(output), o, own_pixel, group);
    kernel.launch_over(store,
                       {4, tile.channels / 32, 2, finished_fragments(tile), kWarp, tile.threads * tile.pixel_threads,
                        tile.slices, channel_blocks * pixel_blocks * product.groups});
}

}  // namespace halops::generators
