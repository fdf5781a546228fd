#include "runtime/operators/tiles.h"

namespace halops::detail {

Status check_lanes(const Task& task, const Tile& tile, int lanes) {
    if (tile.aligned_input && !is_aligned(task.inputs[0].desc, lanes))
        return unsupported("needs the input's channels, strides and offset in multiples of ", lanes);
    if (tile.aligned_output && !is_aligned(task.output.desc, lanes))
        return unsupported("needs the output's channels, strides and offset in multiples of ", lanes);
    return {};
}

Status check_rows(const TensorDesc& output, const Tile& tile) {
    if (footprint_of(output).bytes() / bytes_of(output.type) + (tile.rows - 1) * axes(output)[2].stride < kByteLimit)
        return {};
    return unsupported("its tile spans too much of this output for 32-bit addresses");
}

Status check_overhang(const TensorDesc& tensor, const Size2d& overhang) {
    const std::vector<Axis> steps = axes(tensor);
    const int64_t span = footprint_of(tensor).bytes() / bytes_of(tensor.type);
    if (span + overhang.w * steps[1].stride + overhang.h * steps[2].stride < kByteLimit) return {};
    return unsupported("its tile spans too much of a tensor for 32-bit addresses");
}

Status check_tile_overhang(const Task& task, const Size2d& overhang) {
    for (size_t i = task.first_tail_operand(); i < task.inputs.size(); ++i)
        HALOPS_TRY(check_overhang(task.inputs[i].desc, overhang));
    return check_overhang(task.output.desc, overhang);
}

Work moving_work(const char* family, const Task& task, const Tile& tile, double reads, double writes) {
    const auto vector_bytes = static_cast<double>(tile.channels * bytes_of(task.inputs[0].desc.type));
    const double accesses =
        reads * (tile.aligned_input ? 1 : tile.channels) + writes * (tile.aligned_output ? 1 : tile.channels);
    return {family, {{"accesses", accesses}, {"access_bytes", (reads + writes) * vector_bytes}}, 1, 32, task.bytes()};
}

}  // namespace halops::detail
