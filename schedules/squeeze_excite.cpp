// A work group is `threads` vectors of channels by `slices`. In a wide stage an item has one vector, and its slice's
// share of the pixels or of a sum's terms. In a narrow stage it has one number. Stages meet in local memory.
#include "schedules/squeeze_excite.h"

namespace halops::schedules {
namespace {

using namespace Halide;

class Group : BlockOfImage {
public:
    Group(const BlockOfImage& stages, const Tile& tile, Func store)
        : BlockOfImage(stages), tile_(tile), per_block_(store.gpu_blocks(block), block) {}

    Stage wide(Stage stage) const {
        return stage.split(c, x, lane_, tile_.channels, kOverhang).vectorize(lane_).gpu_threads(x, slice);
    }

    Stage narrow(Stage stage, const Var& number) const {
        return stage.split(number, y_, x, tile_.threads, kOverhang).gpu_threads(x, y_);
    }

    Func shared(Func stage) const { return stage.compute_at(per_block_).store_in(MemoryType::GPUShared); }

    // A stage over (c, ...) that an item holds a vector of.
    Func held(Func stage, const LoopLevel& level) const {
        return stage.compute_at(level).store_in(MemoryType::Register).bound_extent(c, tile_.channels).vectorize(c);
    }

    // Each slice adds up a sum of its own, and shows it to the others.
    void add_up_in_slices(Func own) const {
        Func shown = shared(own.in());
        wide(shown);
        held(own, {shown, x}).update().reorder(c, own.rvars()[0]).vectorize(c).unroll(own.rvars()[0]);
    }

    // One item adds up a sum for `user`, with a run of its reads in flight at once.
    void add_up_in_item(Func sum, const Func& user) const {
        sum.compute_at(user, x).store_in(MemoryType::Register).update().unroll(sum.rvars()[0]);
    }

    const Var x{"x"};

private:
    const Var lane_{"lane"}, y_{"y"};
    Tile tile_;
    LoopLevel per_block_;
};

}  // namespace

void check_squeeze_excite(const Parameters& parameters) {
    const Tile& tile = parameters.tile;
    check_abilities(parameters, input_images | slices);
    check_rule(tile.channels == 4 && tile.aligned_input && tile.aligned_output,
               "channels: it must be 4, with aligned_input and aligned_output");
    check_rule(tile.slices >= tile.channels, "slices: at least 4");
}

void squeeze(SqueezeStages& stages, const Tile& tile) {
    const Group group(stages, tile, stages.store);
    group.add_up_in_slices(stages.own);
    group.held(stages.terms, {stages.own, stages.own.rvars()[1]}).unroll(stages.turn);
    group.narrow(group.shared(stages.mean), stages.c);
    group.narrow(stages.store, stages.r);
    group.add_up_in_item(stages.share, stages.store);
}

void excite(ExciteStages& stages, const Tile& tile) {
    const Group group(stages, tile, stages.store);
    group.narrow(group.shared(stages.squeezed), stages.r);
    group.narrow(group.shared(stages.of_team).bound(stages.r, 0, tile.threads * tile.slices), stages.r);
    group.add_up_in_item(stages.joined, stages.of_team);
    group.add_up_in_slices(stages.own);
    group.narrow(group.shared(stages.gate), stages.c);

    // All of a step's results come before its first store, which may overwrite an operand.
    group.wide(stages.store).reorder(stages.turn, stages.step, group.x).unroll(stages.turn);
    group.held(stages.result, {stages.store, stages.step}).unroll(stages.turn);
}

}  // namespace halops::schedules
