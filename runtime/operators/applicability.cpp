// Why a variant declines a job.
#include "runtime/operators/quantization.h"
#include "runtime/operators/selection.h"
#include "runtime/operators/tensors.h"

namespace halops::detail {
namespace {

// Each of these returns the reason to decline, or nothing.

std::string check_window(const Filter& filter, const Tile& tile) {
    const auto is = [](const Size2d& size, int side) { return size.h == side && size.w == side; };
    if (tile.kernel == 0 ||
        (is(filter.kernel, tile.kernel) && is(filter.stride, tile.stride) && is(filter.dilation, 1)))
        return {};
    return concat("takes only kernel ", tile.kernel, " with stride ", tile.stride, " and no dilation");
}

// A work item addresses its tile from one base, which may lie outside the input by as much as the tile spans.
std::string check_reach(const Job& job, const Tile& tile) {
    const bool depthwise = job.family == Family::depthwise;
    const int columns = depthwise ? tile.columns : tile.patch_columns;
    const int rows = depthwise ? tile.rows : tile.patch_rows;
    if (columns * rows == 1 && tile.kernel == 0) return {};
    const Filter& filter = job.window();
    const std::vector<Axis> input = axes(job.input);
    const int64_t reach = (columns * filter.stride.w + tile.kernel) * input[1].stride +
                          (rows * filter.stride.h + tile.kernel) * input[2].stride;
    const auto span = static_cast<int64_t>(job.input.bytes() / size_of(job.input.type));
    const Dims& out = job.output.shape;
    const int64_t pixels = out.n * round_up(out.h, tile.patch_rows) * round_up(out.w, tile.patch_columns);
    return span + reach < kByteLimit && pixels < kByteLimit - (1 << 16)
               ? ""
               : "its tile spans too much of this input for 32-bit addresses";
}

// Direct convolution adds a long sum up in blocks of 128 to 256 terms, and takes up to 192 blocks.
std::string check_sum_length(const Job& job, const Tile& tile) {
    for (const Job& stage : job.stages) {
        if (std::string reason = check_sum_length(stage, tile); !reason.empty()) return reason;
    }
    const int64_t longest = job.family == Family::depthwise ? kLongestPlainSum : int64_t{128} * 192 * tile.slices;
    if (tile.compensated || is_8_bit(job.input.type) || job.filter.packed_rows() <= longest) return {};
    return concat("a sum of ", job.filter.packed_rows(), " terms is over its limit of ", longest, " for accuracy");
}

std::string check_channels(const Job& job, const Tile& tile) {
    const int lanes = lanes_of(job.family, tile);
    const bool conv = job.family == Family::conv || job.family == Family::separable;
    if (tile.aligned_input && job.window().multiplier != 1) return "takes only multiplier 1";
    if (tile.aligned_input && (!is_aligned(job.input, lanes) || (conv && job.filter.in_per_group % lanes != 0))) {
        return concat("needs the input's channels (per group), strides and offset in multiples of ", lanes);
    }
    if (tile.aligned_output && (!is_aligned(job.output, lanes) || (conv && job.filter.out_per_group % lanes != 0))) {
        return concat("needs the output's channels (per group), strides and offset in multiples of ", lanes);
    }
    if (!conv && job.output.shape.c % lanes != 0) return concat("needs output channels in multiples of ", lanes);
    return {};
}

std::string check_device(const Recording& launch, const DeviceInfo& device) {
    const auto& size = launch.group_size;
    if (const size_t items = size[0] * size[1] * size[2]; items > device.max_work_group_size) {
        return concat("its ", items, " work items are over the device's limit of ", device.max_work_group_size);
    }
    for (size_t axis = 0; axis < size.size(); ++axis) {
        if (size[axis] > device.max_work_items[axis]) {
            return concat("its ", size[axis], " work items on one axis are over the device's limit of ",
                          device.max_work_items[axis]);
        }
    }
    if (launch.local_memory_bytes <= device.local_memory_bytes) return {};
    return concat("its ", launch.local_memory_bytes, " bytes of local memory are over the device's ",
                  device.local_memory_bytes);
}

}  // namespace

std::string check_variant(const ContextState& context, const Job& job, const Variant& variant) {
    for (std::string reason : {check_window(job.window(), variant.tile), check_reach(job, variant.tile),
                               check_sum_length(job, variant.tile), check_channels(job, variant.tile)}) {
        if (!reason.empty()) return reason;
    }
    // The pipeline has the last word, and alone knows its local memory.
    const auto recording = record(variant, bind(job, variant));
    return recording.ok() ? check_device(*recording, context.device) : recording.status().message();
}

}  // namespace halops::detail
