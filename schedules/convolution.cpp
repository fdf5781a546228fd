// Direct convolution: how it runs.
//
// A work group takes a block of channels by pixels, and each work item holds a tile of that block's sums in registers
// while it steps through the terms. The tile's operands come in one of two ways:
//   - straight from the cache, with no barrier: the form for Mali and Adreno, and for short sums;
//   - through local memory, where the group loads each step's operands once for all its items.
// When the output is too small to fill the device, several items each take a slice of the same sums' terms, and add
// their parts up through local memory.
#include "schedules/convolution.h"

#include "schedules/lowering/lowering.h"

namespace halops::schedules {

using namespace Halide;

namespace {

constexpr TailStrategy kExact = TailStrategy::RoundUp;  // For extents that the factor is known to divide.
constexpr TailStrategy kGuard = TailStrategy::GuardWithIf;

class ConvolutionSchedule : private ConvolutionStages {
public:
    ConvolutionSchedule(const ConvolutionStages& stages, const Parameters& parameters)
        : ConvolutionStages(stages), tile_(parameters.tile()), nhwc_(parameters.layout.value() == Layout::nhwc) {}

    LoopLevel apply() {
        split_into_blocks();
        const Func partial = slice_terms();
        if (tile_.local) {
            accumulate_from_local_memory(partial);
        } else {
            accumulate_from_cache(partial);
        }
        if (tile_.slices > 1) {
            add_slices_and_store(partial);
        } else {
            store_tiles();
        }
        return per_patch_;
    }

private:
    int tile_quads() const { return tile_.channels / 4; }
    int block_quads() const { return tile_quads() * tile_.threads; }
    int block_pixels() const { return tile_.columns * tile_.pixel_threads; }
    int step_quads() const { return tile_.depth / 4 * tile_.slices; }
    LoopLevel per_block() const { return {output, block_}; }

    void split_into_blocks() {
        const RVar quad_block("quad_block"), pixel_block("pixel_block"), plane("plane");
        Stage store = lowering::independent(output).never_partition_all();
        store.split(element.y, quad_block, out_quad_, block_quads(), kGuard)
            .split(element.z, pixel_block, out_pixel_, block_pixels(), kGuard)
            .reorder(element.x, out_quad_, out_pixel_, quad_block, pixel_block, element.w)
            .fuse(quad_block, pixel_block, plane)
            .fuse(plane, element.w, block_)
            .gpu_blocks(block_);
        spread_lanes(store, element.x, tile_.aligned_output);
    }

    // Returns the Func whose update does the multiplying: the sum, or one part of it per slice.
    Func slice_terms() {
        const RVar in_step("in_step"), slice("term_slice");
        sum.update().split(term.y, step_, in_step, step_quads());
        if (tile_.slices == 1) {
            sum.update().rename(in_step, step_quad_);
            return sum;
        }
        return sum.update().split(in_step, step_quad_, slice, tile_.slices).rfactor(slice, slice_);
    }

    // Deals a block's (quad, pixel) out to the work items, a tile each. With local memory a tile's elements lie a whole
    // row of items apart, which keeps neighbouring items on neighbouring banks and addresses.
    template <class V>
    std::array<V, 2> deal_tiles(Stage stage, const V& lanes, const V& quads, const V& pixels, TailStrategy tail) {
        const V tile_quad("tile_quad"), tile_pixel("tile_pixel"), quad_item("quad_item"), pixel_item("pixel_item");
        if (tile_.local) {
            stage.split(quads, tile_quad, quad_item, tile_.threads, tail)
                .split(pixels, tile_pixel, pixel_item, tile_.pixel_threads, tail);
        } else {
            stage.split(quads, quad_item, tile_quad, tile_quads(), tail)
                .split(pixels, pixel_item, tile_pixel, tile_.columns, tail);
        }
        std::array<V, 2> items = nhwc_ ? std::array{quad_item, pixel_item} : std::array{pixel_item, quad_item};
        stage.reorder(lanes, tile_quad, tile_pixel, items[0], items[1])
            .unroll(tile_quad)
            .unroll(tile_pixel)
            .gpu_threads(items[0], items[1]);
        return items;
    }

    // Deals a flat range out to all the work items in turn.
    template <class V>
    V deal_flat(Stage stage, const V& inner, const V& outer) {
        V turn("turn");
        const V flat("flat"), item("item"), x("item_x"), yz("item_yz"), y("item_y"), z("item_z");
        stage.fuse(inner, outer, flat)
            .split(flat, turn, item, tile_.threads * tile_.pixel_threads * tile_.slices, kGuard)
            .split(item, yz, x, nhwc_ ? tile_.threads : tile_.pixel_threads, kGuard)
            .split(yz, z, y, nhwc_ ? tile_.pixel_threads : tile_.threads, kGuard)
            .reorder(turn, x, y, z)
            .unroll(turn)
            .gpu_threads(x, y, z)
            .never_partition_all();
        return turn;
    }

    Func span(Func stage, int quads, int pixels) {
        return stage.bound(lane, 0, 4).bound_extent(quad, quads).bound_extent(pixel, pixels).bound_extent(group, 1);
    }

    void span_operands(int quads, int pixels, int term_quads) {
        patch.bound(term_lane, 0, 4)
            .bound_extent(term_quad, term_quads)
            .bound_extent(pixel, pixels)
            .bound_extent(group, 1);
        filter.bound(lane, 0, 4).bound(term_lane, 0, 4).bound_extent(term_quad, term_quads).bound_extent(quad, quads);
        filter.bound_extent(group, 1);
    }

    // A stage that spans the block, yet whose elements stay in the registers of the item that computes them.
    void hold_across_block(const Func& stage, bool as_vector) {
        span(stage, block_quads(), block_pixels()).compute_at(per_block()).store_in(MemoryType::Register);
        deal_tiles(stage, lane, quad, pixel, kExact);
        spread_lanes(stage, lane, as_vector);
    }

    void hold_in_item(const Func& stage, const LoopLevel& level, int quads, int pixels, bool as_vector) {
        span(stage, quads, pixels).compute_at(level).store_in(MemoryType::Register).unroll(quad).unroll(pixel);
        spread_lanes(stage, lane, as_vector);
    }

    void accumulate_from_cache(Func partial) {
        hold_in_item(partial, per_item_, tile_quads(), tile_.columns, true);
        partial.update()
            .reorder(lane, quad, pixel, term.x, step_quad_, step_)
            .vectorize(lane)
            .unroll(quad)
            .unroll(pixel)
            .unroll(term.x)
            .unroll(step_quad_)
            .never_partition_all();

        span_operands(tile_quads(), tile_.columns, 1);
        patch.compute_at(partial, step_quad_).store_in(MemoryType::Register).unroll(pixel);
        spread_lanes(patch, term_lane, tile_.aligned_input);
        per_patch_.set({partial, step_quad_});
        filter.compute_at(partial, step_quad_)
            .store_in(MemoryType::Register)
            .vectorize(lane)
            .unroll(quad)
            .unroll(term_lane);
    }

    void accumulate_from_local_memory(Func partial) {
        hold_across_block(partial, true);
        Stage accumulate = partial.update();
        const auto items = deal_tiles(accumulate, lane, quad, pixel, kExact);
        std::vector<VarOrRVar> order = {lane,       Var("tile_quad"), Var("tile_pixel"), term.x,
                                        step_quad_, items[0],         items[1]};
        if (tile_.slices > 1) order.emplace_back(slice_);
        order.insert(order.end(), {step_, group});
        accumulate.reorder(order).vectorize(lane).unroll(term.x).unroll(step_quad_).never_partition_all();
        if (tile_.slices > 1) {
            accumulate.gpu_threads(slice_);
            partial.reorder(slice_, group).gpu_threads(slice_);
        }

        span_operands(block_quads(), block_pixels(), step_quads());
        // An odd number of quads per pixel puts neighbouring pixels on different banks.
        patch.compute_at(partial, step_).store_in(MemoryType::GPUShared).align_storage(term_quad, step_quads() | 1);
        spread_lanes(patch, term_lane, tile_.aligned_input);
        const Var in_patch("in_patch");
        patch.split(pixel, pixel, in_patch, tile_.patch_columns * tile_.patch_rows, kExact)
            .reorder(in_patch, term_quad)
            .unroll(in_patch);
        const Var turn =
            nhwc_ ? deal_flat(patch, term_quad, pixel) : deal_flat(patch.reorder(pixel, term_quad), pixel, term_quad);
        per_patch_.set({patch, turn});

        const Var row("row");
        filter.compute_at(partial, step_)
            .store_in(MemoryType::GPUShared)
            .vectorize(lane)
            .fuse(term_lane, term_quad, row);
        deal_flat(filter, quad, row);
    }

    // All of a tile's results come before its first store, which may overwrite an operand.
    void store_tiles() {
        const auto items = deal_tiles(output.update(), element.x, out_quad_, out_pixel_, kGuard);
        per_item_.set({output, items[0]});
        if (tile_.local) {
            hold_across_block(result, tile_.aligned_output);
        } else {
            hold_in_item(result, per_item_, tile_quads(), tile_.columns, tile_.aligned_output);
        }
    }

    void add_slices_and_store(Func partial) {
        Func parts = partial.in();
        span(parts, block_quads(), block_pixels()).compute_at(per_block()).store_in(MemoryType::GPUShared);
        const auto items = deal_tiles(parts, lane, quad, pixel, kExact);
        parts.vectorize(lane).reorder(slice_, group).gpu_threads(slice_);
        per_item_.set({parts, items[0]});

        Stage store = output.update();
        const RVar turn = nhwc_ ? deal_flat(store, out_quad_, out_pixel_)
                                : deal_flat(store.reorder(out_pixel_, out_quad_), out_pixel_, out_quad_);
        hold_in_item(result, {output, turn}, 1, 1, tile_.aligned_output);
        hold_in_item(sum, {output, turn}, 1, 1, true);
        sum.update().vectorize(lane).unroll(sum.rvars()[0]);
    }

    Tile tile_;
    bool nhwc_;
    LoopLevel per_item_, per_patch_;
    Var slice_{"slice"};
    RVar block_{"block"}, out_quad_{"out_quad"}, out_pixel_{"out_pixel"}, step_{"step"}, step_quad_{"step_quad"};
};

}  // namespace

int steps_per_block(const Parameters& parameters) {
    const Tile tile = parameters.tile();
    if (tile.compensated || parameters.type.value() == DataType::u8) return 0;
    int steps = 1;
    while (2 * steps * tile.depth <= 256) steps *= 2;
    return steps;
}

LoopLevel convolution(ConvolutionStages& stages, const Buffers& buffers, const Parameters& parameters) {
    constrain(buffers, parameters, 4);
    return ConvolutionSchedule(stages, parameters).apply();
}

}  // namespace halops::schedules
