#include "runtime/operators/convolution/warpgroups.h"

#include "contract/warpgroup.h"
#include "runtime/operators/convolution/matrix_units.h"
#include "runtime/operators/convolution/pointwise.h"
#include "runtime/operators/convolution/product.h"
#include "runtime/operators/convolution/quantization.h"
#include "runtime/operators/convolution/weights.h"

namespace halops::detail {
namespace {

using namespace contract;

// A clamp costs next to nothing.
double costly_steps(const Task& task) {
    if (!task.tail) return 0;
    const std::vector<Step>& steps = task.tail->expression.steps();
    return static_cast<double>(std::count_if(
        steps.begin(), steps.end(), [](const Step& step) { return step.arguments.size() == 1 && !step.is_clamp(); }));
}

Work warpgroup_work(const Planner& planner, const Filter& filter, const Tile& tile) {
    const auto steps = static_cast<double>(Packing::in_blocks(filter, tile).rows) / kRowWords;
    const double items = kWarp * kGroupWarps, sums = tile.columns * tile.channels / items;
    const double pixel_copies = tile.columns * kRowVectors / items,
                 weight_copies = tile.channels * kRowVectors / (items * tile.pixel_threads);

    Work work;
    work.family = "conv_warpgroup";
    work.instructions = {{"products", steps * sums},
                         {"pixel_copies", steps * pixel_copies},
                         {"weight_copies", steps * weight_copies},
                         {"window_copies", filter.window.taps() > 1 ? steps * pixel_copies : 0},
                         {"barriers", steps},
                         {"writes", sums},
                         {"activations", sums * costly_steps(planner.task())},
                         {"requantized", sums * requantizing_work(planner.task())}};
    work.steps = steps / (tile.stages - 1);
    work.registers = product_registers(tile);
    work.bytes = product_bytes(planner.task(), filter);
    work.stages_operands = true;
    return work;
}

}  // namespace

Status launch_on_warpgroups(Planner& planner, const Filter& filter, const Variant& variant, Bindings& bindings) {
    const Tile& tile = variant.tile;
    const bool is_8 = is_8_bit(filter.input.type);
    if (is_8 && has_weight_zeros(filter)) return unsupported("takes only weights that are symmetric about zero");
    bindings.set("fixed_is_one_row", bind_as_one_row(filter, bindings));
    const int64_t bytes = int64_t{4} * kRowWords * (tile.columns * tile.pixel_threads + tile.channels) * tile.stages;
    HALOPS_TRY(bind_matrix_form(planner, is_8 ? Instruction::warpgroup_8_bit : Instruction::warpgroup_f16, variant,
                                bytes, bindings));
    return planner.launch(variant, bindings, {}, warpgroup_work(planner, filter, tile));
}

}  // namespace halops::detail
