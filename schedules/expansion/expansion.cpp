// A work group takes a tile through the layers, so the wide tensor between them never leaves the chip. Each layer's
// sums are in registers, and its results reach the next layer through local memory. Neighbouring tiles each expand the
// halo that they share, which costs less than a trip to memory while the input has few channels.
#include "schedules/expansion/expansion.h"

#include "schedules/attention/stages.h"

namespace halops::schedules {

using namespace Halide;

std::vector<Var> ExpansionStages::own(std::vector<Var> first) const {
    first.insert(first.end(), {lane, part, group, step, block});
    return first;
}

Expr ExpansionStages::of_item(const Func& stage, std::vector<Expr> first) const {
    first.insert(first.end(), {lane, part, group, step, block});
    return stage(first);
}

namespace {

class WorkGroup : ExpansionStages {
public:
    // The stages that work items share are computed at `per_step`.
    WorkGroup(const ExpansionStages& stages, const Tile& tile, LoopLevel per_step)
        : ExpansionStages(stages), tile_(tile), shape_(tile), per_step_(std::move(per_step)) {}

    Stage by_items(Stage stage) const { return stage.gpu_threads(lane, part, group); }

    // Each work item holds its own elements across the barriers of a step.
    void hold(const Func& stage, Form form, const std::vector<int>& extents) const {
        by_items(in_registers(stage, per_step_, form, extents));
    }

    // Work items write their results into a stage of so many pixels, whose update runs over (e, x, y, lane, part).
    // Returns the loop in which one of them does.
    LoopLevel scatter(Func stage, int pixels, Form form) const {
        const std::vector<RVar> own = stage.rvars();
        stage.bound(e, 0, tile_.matrix ? contract::kChunkWords : tile_.depth).bound(pixel, 0, pixels);
        stage.bound(group, 0, shape_.groups).bound_extent(step, 1).bound_extent(block, 1);
        Stage writes = stage.compute_at(per_step_).store_in(MemoryType::GPUShared).update();
        writes.allow_race_conditions().unroll(own[1]).unroll(own[2]).gpu_threads(own[3], own[4], group);
        form == vectors ? writes.vectorize(own[0]) : writes.unroll(own[0]);
        return {stage, own[3]};
    }

    void expand() {
        // With four more words to a pixel, the lanes that write together do so to different banks.
        if (tile_.matrix) expanded.align_storage(e, contract::kChunkWords + 4);
        const LoopLevel per_item = scatter(expanded, shape_.held_pixels, vectors);
        if (tile_.lazy) clear_halo();
        const int fragments = tile_.matrix ? 2 : 1, turns = shape_.turns;
        in_registers(activated, per_item, tile_.matrix ? scalars : vectors, {shape_.vector, fragments, turns});
        in_registers(expand_bias, per_item, vectors, {4});
        in_registers(expand_sum, per_item, tile_.matrix ? scalars : vectors, {4, fragments, turns});
        const std::vector<RVar> terms = expand_sum.rvars();
        expand_sum.update().reorder(e, m, n, terms[0], terms[1]).vectorize(e).unroll(m).unroll(n).unroll(terms[0]);
        in_registers(expand_weights, {expand_sum, terms[1]}, vectors, {4, tile_.matrix ? 2 : 4, fragments});
        in_registers(inputs, {expand_sum, terms[1]}, vectors, {4, turns});
    }

    // `filtered` is computed in the loop `per_item`.
    void filter(const LoopLevel& per_item) {
        in_registers(sum, per_item, vectors, patch());
        const std::vector<RVar> tap = sum.rvars();
        sum.update().reorder(e, x, y, tap[0], tap[1]).vectorize(e).unroll(x).unroll(y).unroll(tap[0]).unroll(tap[1]);
        weight.compute_at(sum, tap[0]).store_in(MemoryType::Register).bound(e, 0, shape_.vector).vectorize(e);
        if (!tile_.matrix) return;
        // These are read before the expansion, so that they have arrived when it ends.
        hold(taps, vectors, {shape_.vector, tile_.kernel, tile_.kernel});
        hold(bias, vectors, {shape_.vector});
    }

    std::vector<int> patch() const { return {shape_.vector, tile_.patch_columns, tile_.patch_rows}; }

private:
    void clear_halo() {
        const Var vector("vector"), turn("turn");
        expanded.split(e, vector, e, 4, kOverhang)
            .fuse(vector, pixel, vector)
            .split(vector, turn, vector, shape_.lanes * shape_.parts, TailStrategy::GuardWithIf)
            .split(vector, part, lane, shape_.lanes, TailStrategy::GuardWithIf)
            .reorder(e, turn, lane, part);
        by_items(expanded.vectorize(e).unroll(turn));
    }

    Tile tile_;
    contract::Expansion shape_;
    LoopLevel per_step_;
};

}  // namespace

void check_expansion(const Parameters& parameters) {
    const Tile& tile = parameters.tile;
    check_abilities(parameters, fixed_window | patches | words);
    check_rule(tile.kernel > 0 && tile.aligned_input && tile.aligned_output,
               "kernel, aligned_input, aligned_output: it needs all three");
    check_rule(tile.columns % tile.patch_columns == 0 && tile.rows % tile.patch_rows == 0,
               "patch_columns, patch_rows: they must divide columns and rows");
    check_rule(tile.depth % (tile.matrix ? contract::kWarp : 4) == 0, "depth: a multiple of 4; with matrix, of 32");
    check_rule(!tile.matrix || (parameters.type == DataType::f16 &&
                                tile.columns / tile.patch_columns * (tile.rows / tile.patch_rows) % 2 == 0),
               "matrix: only for f16, with an even number of patches");
}

void check_projection(const Parameters& parameters) {
    const Tile& tile = parameters.tile;
    check_expansion(parameters);
    const int run = tile.matrix ? contract::kWarp : tile.depth;
    check_rule(tile.channels % run == 0, "channels: a multiple of depth; with matrix, of 32");
    check_rule(!tile.matrix || contract::Expansion(tile).items() % tile.channels == 0,
               "channels: with matrix, they must divide the work items of a group");
}

void expanded_depthwise(ExpansionStages& stages, MeanStages& means, const Tile& tile) {
    const contract::Expansion shape(tile);
    const LoopLevel per_block(stages.store, stages.block);
    WorkGroup items(stages, tile, per_block);
    items.by_items(stages.store.vectorize(stages.e).unroll(stages.x).unroll(stages.y)).gpu_blocks(stages.block);
    items.expand();
    items.hold(stages.filtered, vectors, items.patch());
    items.filter({stages.filtered, stages.lane});

    means.patch_sum.compute_at(per_block).store_in(MemoryType::GPUShared).bound(stages.e, 0, shape.vector);
    items.by_items(means.patch_sum.vectorize(stages.e));
    means.mean.compute_at(per_block)
        .store_in(MemoryType::GPUShared)
        .split(stages.e, stages.part, stages.lane, shape.lanes, kOverhang)
        .gpu_threads(stages.lane, stages.part);
}

void inverted_residual(ExpansionStages& stages, ProjectionStages& last, const Tile& tile) {
    const Var e = stages.e, m = stages.m, n = stages.n;
    const contract::Projection shape(tile);
    const std::vector<RVar> terms = last.sum.rvars();  // (term, chunk, step)
    const std::vector<int> sums = {4, tile.matrix ? 2 : shape.across, shape.turns};
    WorkGroup items(stages, tile, {last.sum, terms[2]});
    items.expand();
    const LoopLevel per_item = items.scatter(last.between, tile.columns * tile.rows, tile.matrix ? scalars : vectors);
    in_registers(stages.filtered, per_item, vectors, items.patch());
    items.filter(per_item);

    items.by_items(in_registers(last.sum, {stages.store, stages.block}, vectors, sums));
    Stage update = last.sum.update();
    update.reorder(e, m, n, terms[0], terms[1], stages.lane, stages.part, stages.group, terms[2], stages.block);
    items.by_items(update.vectorize(e).unroll(m).unroll(n).unroll(terms[0]));
    in_registers(last.pixels, {last.sum, terms[1]}, vectors, {4, shape.turns});
    if (tile.matrix) update.unroll(terms[1]);
    in_registers(last.weights, {last.sum, terms[1]}, vectors, {4, tile.matrix ? 2 : 4, sums[1]});

    // Results come before their stores, which may overwrite an operand, so that the operands' reads can overlap.
    items.by_items(stages.store.vectorize(e).unroll(m).unroll(n)).gpu_blocks(stages.block);
    in_registers(last.result, {stages.store, stages.lane}, vectors, sums);
    in_registers(last.quad, {stages.store, stages.lane}, tile.matrix ? scalars : vectors, sums);
}

}  // namespace halops::schedules
