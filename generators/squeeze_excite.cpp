// Squeeze-and-excite in two launches: what is computed. Both cut each image into blocks of channels by pixels.
//
// The first layer is linear in the means, so in `squeeze` each block works out its own share of that layer's sums, and
// none waits for another. In `squeeze_excite` each block adds up its image's shares, works out the gates of its own
// channels, and scales its pixels.
#include "schedules/squeeze_excite.h"

#include "generators/filter.h"
#include "generators/fusion.h"
#include "generators/rounding.h"

namespace halops::generators {
namespace {

class ImageInBlocks {
public:
    ImageInBlocks(Kernel& kernel, const Parameters& parameters, const schedules::BlockOfImage& at)
        : input(Tensor::input(kernel, parameters, parameters.tile.channels)),
          channels(parameters.tile.channels * parameters.tile.threads),
          pixels(kernel.derive("pixels", input.extent(1) * input.extent(2))),
          at_(at),
          type_(parameters.input_type()),
          across_(kernel.derive("channel_blocks", (input.extent(0) + (channels - 1)) / channels)),
          per_image_(kernel.derive("blocks_per_image", across_ * Kernel::scalar("parts"))) {
        const Expr part = at.block / across_ % Kernel::scalar("parts");
        pixel_ = ((part * steps + at.step) * parameters.tile.columns + at.turn) * parameters.tile.slices + at.slice;
    }

    Expr count() const { return per_image_ * input.extent(3); }
    Expr image() const { return at_.block / per_image_; }
    Expr channel(const Expr& c) const { return at_.block % across_ * channels + c; }
    Expr has(const Expr& c) const { return input.contains({channel(c)}); }

    // Of (c, turn, step, slice, block).
    Tensor::At position() const {
        return {channel(at_.c), pixel_ % input.extent(1), pixel_ / input.extent(1), image()};
    }
    Expr is_inside() const { return has(at_.c) && pixel_ < pixels; }
    Expr value() const { return widen(type_, input.read_if(is_inside(), position())); }

    const Tensor input;
    const int channels;
    const Expr pixels, steps = Kernel::scalar("steps");

private:
    schedules::BlockOfImage at_;
    DataType type_;
    Expr across_, per_image_, pixel_;
};

// Indexed (squeezed channel, block).
Tensor shares_array() {
    return Tensor::strided("shares", Halide::Float(32), 2);
}

// In a layer's packed matrix. Zero past its last column.
PackedFilter layer(Kernel& kernel, const Parameters& parameters, const char* prefix, int lanes) {
    PackedFilter packed(kernel, parameters, prefix, 0, lanes);
    packed.guard_columns();
    return packed;
}

Expr over_slices(const Func& own, const schedules::BlockOfImage& at, int slices) {
    Expr total = own(at.c, 0, at.block);
    for (int slice = 1; slice < slices; ++slice) total += own(at.c, slice, at.block);
    return total;
}

void squeeze(Kernel& kernel, const Parameters& parameters) {
    schedules::check_squeeze_excite(parameters);
    const Tile& tile = parameters.tile;
    schedules::SqueezeStages stages;
    const Var c = stages.c, r = stages.r, slice = stages.slice, block = stages.block;
    const ImageInBlocks blocks(kernel, parameters, stages);
    const PackedFilter first = layer(kernel, parameters, "first_", 1);
    const Tensor shares = shares_array();

    const RDom pixel(0, tile.columns, 0, blocks.steps, "pixel"), term(0, blocks.channels, "term");
    stages.terms(c, stages.turn, stages.step, slice, block) = blocks.value();
    stages.own(c, slice, block) += stages.terms(c, pixel.x, pixel.y, slice, block);
    stages.mean(c, block) = over_slices(stages.own, stages, tile.slices) / cast<float>(blocks.pixels);
    stages.share(r, block) += first.weight(r, blocks.channel(term), blocks.has(term)) * stages.mean(term, block);
    stages.store(r, block) = shares.write_if(shares.contains({r}), {r, block}, stages.share(r, block));

    kernel.launch_over(stages.store, {tile.threads * tile.slices, blocks.count()});
    schedules::squeeze(stages, tile);
}

void excite(Kernel& kernel, const Parameters& parameters) {
    schedules::check_squeeze_excite(parameters);
    const Tile& tile = parameters.tile;
    schedules::ExciteStages stages;
    const Var c = stages.c, r = stages.r, slice = stages.slice, block = stages.block;
    const ImageInBlocks blocks(kernel, parameters, stages);
    const PackedFilter first = layer(kernel, parameters, "first_", 1);
    const PackedFilter second = layer(kernel, parameters, "second_", tile.channels);
    const Tensor shares = shares_array(), output = Tensor::output(kernel, parameters, tile.channels);
    const auto bias = [&](const PackedFilter& of, const Expr& column) {
        return Arithmetic::of(parameters).start(of.constants(column));
    };

    // Where the group has several work items for each squeezed channel, they form teams, which take the shares in turn.
    constexpr int kMostTeams = 8;
    const int items = tile.threads * tile.slices;
    const Expr count = Kernel::scalar("shares_per_image"), width = shares.extent(0);
    const Expr teams = kernel.derive("teams", min(items / width, kMostTeams));
    const RDom run(0, tile.depth, 0, kernel.derive("runs", (count - 1) / (teams * tile.depth) + 1), "run");
    const Expr share = (run.y * tile.depth + run.x) * teams + r / width;
    stages.joined(r, block) +=
        shares.read_if(r / width < teams && share < count, {r % width, blocks.image() * count + share});
    stages.of_team(r, block) = stages.joined(r, block);
    Expr total = bias(first, r);
    for (int team = 0; team < kMostTeams; ++team)
        total += select(team < teams, stages.of_team(clamp(r + team * width, 0, items - 1), block), 0.0F);
    stages.squeezed(r, block) = select(shares.contains({r}), apply_activations("mid", total), 0.0F);

    const RDom term(0, tile.threads, "term");
    const Expr row = term * tile.slices + slice;
    stages.own(c, slice, block) +=
        second.weight(blocks.channel(c), row, shares.contains({row})) * stages.squeezed(row, block);
    stages.gate(c, block) =
        apply_activations("gate", over_slices(stages.own, stages, tile.slices) + bias(second, blocks.channel(c)));

    const std::vector<Var> at = {c, stages.turn, stages.step, slice, block};
    stages.result(at) =
        narrow(parameters.type, apply_tail(kernel, output, rounded_product(blocks.value(), stages.gate(c, block)),
                                           blocks.position(), blocks.is_inside()));
    stages.store(at) = output.write_if(blocks.is_inside(), blocks.position(), stages.result(at));

    kernel.launch_over(stages.store, {blocks.channels, tile.columns, blocks.steps, tile.slices, blocks.count()});
    schedules::excite(stages, tile);
}

Meanings block_meanings() {
    return Meanings{{"channels=1", "it must be 4"},
                    {"columns=1", "pixels that a work item reads at a time"},
                    {"threads=64", "work items of a group along the channels"},
                    {"slices=1",
                     "work items of a group along the pixels; a group takes as many squeezed channels as it has items"},
                    {"depth=4", "shares of the first layer that are added up at a time"}} +
           alignment_meanings() + input_image_meanings();
}

const Generator kSqueeze("squeeze", squeeze,
                         "squeeze-and-excite's first launch; it has the name and the parameters of the second",
                         block_meanings());
const Generator kExcite("squeeze_excite", excite, "squeeze-and-excite's second launch", block_meanings());

}  // namespace
}  // namespace halops::generators
