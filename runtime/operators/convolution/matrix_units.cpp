#include "runtime/operators/convolution/matrix_units.h"

#include "contract/matrix_unit.h"
#include "contract/packed_weights.h"
#include "runtime/operators/convolution/product.h"
#include "runtime/operators/convolution/quantization.h"
#include "runtime/operators/convolution/weights.h"
#include "runtime/operators/convolution/word_reads.h"

namespace halops::detail {
namespace {

using namespace contract;

// For the portable form, whose exchange comes on top of the schedule's own.
int64_t local_memory_bytes(const Tile& tile) {
    const int64_t pixels = int64_t{tile.columns} * tile.pixel_threads, channels = block_columns(tile);
    const int64_t operands = step_terms(tile) * ((tile.local ? pixels + 1 : 0) + (stages_weights(tile) ? channels : 0));
    const int64_t parts = tile.slices > 1 ? tile.slices * pixels * tile.threads * kFragmentChannels : 0;
    return 4 * (operands + parts) + int64_t{kExchangeBytes} * kWarp * tile.threads * tile.pixel_threads * tile.slices;
}

Work matrix_work(const Planner& planner, const Filter& filter, const Tile& tile) {
    const double fragments = 1.0 * tile.channels / kFragmentChannels,
                 pixel_fragments = 1.0 * tile.columns / kFragmentPixels;
    const double chunks_per_step = 1.0 * tile.depth / kChunkWords;
    const auto steps = static_cast<double>(Packing::in_blocks(filter, tile).rows) / step_terms(tile);
    const double chunks = steps * chunks_per_step, sums = 4 * fragments * pixel_fragments;
    const bool is_8 = is_8_bit(filter.input.type), split = splits_f32(filter.input.type, tile);
    const double repeats = split ? 3 : is_8 && has_weight_zeros(filter) ? 2 : 1;
    const double weight_reads = 2 * fragments / (stages_weights(tile) ? tile.pixel_threads : 1);
    const double pixel_reads = pixel_fragments / (tile.local ? tile.threads : 1);
    const double local_reads = (stages_weights(tile) ? 2 * fragments : 0) + (tile.local ? pixel_fragments : 0);
    const double per_read = tile.aligned_input        ? 0
                            : has_whole_words(filter) ? 4
                                                      : 16.0 / static_cast<double>(bytes_of(filter.input.type));
    const double outputs = 4 * fragments * finished_fragments(tile);
    const double tail_operands = planner.task().tail ? static_cast<double>(planner.task().tail->operands.size()) : 0;

    Work work;
    work.family = split ? "conv_matrix_split" : "conv_matrix";
    work.instructions = {
        {"products", chunks * sums / 2 * repeats},
        {"splits", split ? chunks * (2 * fragments + pixel_fragments) : 0},
        {"weight_reads", chunks * weight_reads},
        {"pixel_reads", chunks * pixel_reads},
        {"window_reads", filter.window.taps() > 1 ? chunks * pixel_reads : 0},
        {"group_reads", chunks * (2 * fragments / tile.pixel_threads + pixel_fragments / tile.threads)},
        {"written_bytes", outputs * static_cast<double>(bytes_of(filter.output.type))},
        {"single_reads", chunks * pixel_reads * per_read},
        {"addresses", planner.options().specialize ? 0 : chunks * (pixel_reads + 1)},
        {"local_reads", chunks * local_reads},
        {"barriers", tile.local ? steps : 0},
        {"writes", outputs / (tile.aligned_output ? 4 : 1)},
        {"requantized", outputs * requantizing_work(planner.task())},
        {"dequantized", is_8 ? outputs * tail_operands : 0},
        {"shared_sums", tile.slices > 1 ? sums : 0}};
    work.steps = steps;
    // A step's operands are held as they arrive, as they are used, and in their parts.
    const double operands = 8 * fragments * chunks_per_step + 4 * pixel_fragments;
    work.registers = std::min(
        255.0,
        8 + (split ? 2 * sums + 3 * operands : sums + (goes_in_pairs(filter.input.type, tile) ? 2 : 1.6) * operands));
    work.bytes = product_bytes(planner.task(), filter);
    work.stages_operands = tile.local;
    return work;
}

}  // namespace

// A split f32 sum takes one rounded addition for each chunk, and may have as many as a plain sum has terms. The other
// sums stay inside the unit, which cuts off up to 2^-23 with each instruction.
int64_t longest_matrix_sum(const Filter& filter, const Tile& tile) {
    const int64_t per_slice = splits_f32(filter.input.type, tile) ? 256 * kChunkWords : tile.fast ? 16384 : 32768;
    return per_slice * tile.slices;
}

Status bind_matrix_form(const Planner& planner, Instruction instruction, const Variant& variant, int64_t portable_bytes,
                        Bindings& bindings) {
    const Result<int> form = planner.target().form_of(instruction);
    if (!planner.target().counts_on(instruction) && planner.options().schedule.rfind(variant.schedule, 0) != 0) {
        const Result<int> why = form.ok() ? first_claimed_form(planner.target().device, instruction) : form;
        return unsupported(why.status().message(), "; its portable form runs only when it is asked for by name");
    }
    if (!form.ok() && static_cast<uint64_t>(portable_bytes) > planner.target().device.local_memory_bytes)
        return unsupported(form.status().message(), ", and its portable form needs ", portable_bytes,
                           " bytes of local memory");
    bindings.set("fixed_matrix", form.ok() ? *form : kPortableForm);
    return {};
}

Status launch_on_matrix_units(Planner& planner, const Filter& filter, const Variant& variant, Bindings& bindings) {
    const Tile& tile = variant.tile;
    const DataType type = filter.input.type;
    const Instruction instruction = type == DataType::f32   ? Instruction::matrix_tf32
                                    : type == DataType::f16 ? Instruction::matrix_f16
                                                            : Instruction::matrix_s8;

    HALOPS_TRY(bind_matrix_form(planner, instruction, variant, local_memory_bytes(tile), bindings));
    KernelOptions kernel;
    kernel.reads_ahead = tile.local;
    return planner.launch(variant, bindings, kernel, matrix_work(planner, filter, tile));
}

}  // namespace halops::detail
