// The cost rule. A launch is bound by the instructions that its busiest compute unit issues, by the latency of one work
// item's chain of steps, or by memory; the estimate is a soft maximum of the three, in cycles. The weights were fitted
// to timings of a hundred tiles on the layers in bench/problems, on an H100. Only their ratios matter on other devices.
#include <algorithm>
#include <cmath>

#include "runtime/operators/selection.h"
#include "runtime/operators/tensors.h"

namespace halops::detail {
namespace {

constexpr double kWarp = 32;       // Work items that share an instruction.
constexpr double kSchedulers = 4;  // Warps that a compute unit issues at once.

double soft_maximum(double a, double b, double c) {
    return std::cbrt(a * a * a + b * b * b + c * c * c);
}

double per_term(const Tile& tile) {
    return tile.compensated ? 6 : 1;
}

double tiles(int64_t extent, int64_t tile) {
    return static_cast<double>(divide_up(extent, tile));
}

double bytes_per_unit(const Job& job, const DeviceInfo& device) {
    return static_cast<double>((job.input.elements() + job.output.elements()) * size_of(job.input.type)) /
           device.compute_units;
}

double depthwise_cost(const Job& job, const Tile& tile, const DeviceInfo& device) {
    const Dims& out = job.output.shape;
    const auto taps = static_cast<double>(job.filter.taps());
    const double outputs = tile.columns * tile.rows;
    const int patch_rows = tile.row_by_row ? tile.kernel * tile.rows : (tile.rows - 1) * tile.stride + tile.kernel;
    const double reads =
        tile.kernel == 0 ? outputs * taps : ((tile.columns - 1) * tile.stride + tile.kernel) * patch_rows;
    const double rounds = tile.kernel == 0 ? taps : tile.row_by_row ? tile.kernel : 1;

    const auto vector_bytes = static_cast<double>(tile.channels * size_of(job.input.type));
    const double per_access = 1.6 * (tile.aligned_input ? 1 : tile.channels) + 0.37 * vector_bytes;
    const double instructions = tile.channels * outputs * (taps * per_term(tile) + 2.5) +
                                (reads + taps + outputs) * per_access + 110 +
                                (tile.kernel == 0 ? 6 * taps + 3 * reads : 0);

    const double items = tiles(out.w, tile.columns) * tiles(out.h, tile.rows) * tiles(out.n * out.c, tile.channels);
    const double turns = std::ceil(items / (kWarp * kSchedulers * device.compute_units));
    return soft_maximum(turns * instructions, 2.2 * instructions + 110 * rounds, 0.055 * bytes_per_unit(job, device));
}

// Mali has no local memory of its own, and Adreno's is slower than its texture cache.
bool local_memory_pays(const DeviceInfo& device) {
    return device.dedicated_local_memory && device.name.find("Adreno") == std::string::npos;
}

// What the schedules of direct and of separable convolution have in common.
struct Product {
    double global_reads, steps, instructions;  // Of one work item; the reads are one step's.
    double groups, warps;                      // Of the busiest compute unit, and of one group.
    double registers;

    double issue_cost() const { return std::ceil(groups * warps / kSchedulers) * instructions; }
    double waves() const { return std::ceil(groups / std::max(1.0, std::floor(2048 / (warps * registers)))); }
};

// `input_reads` counts the global reads for one quad of a work item's pixels.
Product product_of(const Job& job, const Tile& tile, const DeviceInfo& device, double input_reads) {
    const Filter& filter = job.filter;
    const double channels = tile.channels;
    const double pixels = tile.columns;
    const double quads = tile.depth / 4.0;
    const double sums = channels * pixels;

    Product work{};
    work.global_reads =
        quads * (tile.local ? channels / tile.pixel_threads + input_reads / tile.threads : channels + input_reads);
    const double read_cost =
        tile.local ? 22 * work.global_reads + 8.8 * quads * (channels + pixels) : 24 * work.global_reads;
    const double stores = sums / (tile.aligned_output ? 4 : 1) / tile.slices;
    work.steps = tiles(filter.taps() * round_up(filter.in_per_group, 4), int64_t{tile.depth} * tile.slices);
    work.instructions = work.steps * (sums * tile.depth * per_term(tile) + read_cost + 10) + 70 * stores +
                        (tile.slices > 1 ? 6.7 * sums : 0) + 210;

    const Dims& out = job.output.shape;
    const int64_t all_pixels = out.n * round_up(out.h, tile.patch_rows) * round_up(out.w, tile.patch_columns);
    const double all_groups = tiles(filter.out_per_group, int64_t{tile.channels} * tile.threads) *
                              tiles(all_pixels, int64_t{tile.columns} * tile.pixel_threads) *
                              static_cast<double>(filter.groups);
    work.groups = std::ceil(all_groups / device.compute_units);
    work.warps = std::ceil(tile.threads * tile.pixel_threads * tile.slices / kWarp);
    work.registers = 49 + 1.5 * sums + 4 * work.global_reads;
    return work;
}

double local_memory_penalty(const Tile& tile, const DeviceInfo& device) {
    return tile.local && !local_memory_pays(device) ? 4 : 1;
}

double convolution_cost(const Job& job, const Tile& tile, const DeviceInfo& device) {
    const Product work = product_of(job, tile, device, tile.columns * (tile.aligned_input ? 1.0 : 4.0));
    return local_memory_penalty(tile, device) *
           soft_maximum(work.issue_cost(), work.waves() * (0.55 * work.instructions + 430 * work.steps + 2900),
                        0.14 * bytes_per_unit(job, device));
}

// Back to back, even an empty launch takes its time.
double with_launch(double cost) {
    return std::hypot(cost, 12700);
}

double separable_cost(const Job& job, const Tile& tile, const DeviceInfo& device, bool specialized) {
    const auto taps = static_cast<double>(job.window().taps());
    const double pixels = tile.patch_columns * tile.patch_rows;
    const double reads = tile.kernel == 0 ? pixels * taps
                                          : ((tile.patch_columns - 1) * tile.stride + tile.kernel) *
                                                ((tile.patch_rows - 1) * tile.stride + tile.kernel);
    // How many patches, of four channels each, a work item filters in one step.
    const double in_tile = tile.depth / 4.0 * tile.columns / pixels;
    const double turns = tile.local ? std::ceil(in_tile / tile.threads) : 1.6 * in_tile;

    Product work = product_of(job, tile, device, 0);
    work.instructions +=
        work.steps * turns * (4 * pixels * (taps + 2.5) + 23 * (reads * (tile.aligned_input ? 1 : 3) + taps));
    work.registers += 2 * (tile.kernel == 0 ? pixels : reads);
    const double step_latency = 1620 + 160 * turns * (tile.kernel == 0 ? taps : 1);
    // Each read needs registers for its address unless the shape is constant, and a stride makes for many reads.
    const bool strided = job.window().stride.h > 1;
    const double addressing = specialized ? 1 : strided ? 1.3 : 1.1;
    const double widening = strided && job.input.type == DataType::f16 ? 1.15 : 1;
    const double latency = work.waves() * (0.9 * work.instructions + step_latency * work.steps + 3300);
    return with_launch(
        local_memory_penalty(tile, device) * addressing * widening *
        soft_maximum(1.2 * work.issue_cost(), (specialized ? 1 : 1.25) * latency, 0.125 * bytes_per_unit(job, device)));
}

// Copies are bound by memory: wide accesses help, and a transpose pays unless its squares are mostly empty.
double copy_cost(const Job& job, const Tile& tile) {
    if (!tile.local) return job.output.layout == Layout::nchw ? 4 : 1 + 1.0 / tile.channels;
    const Dims& out = job.output.shape;
    const int64_t covered = round_up(out.w, int64_t{tile.threads} * tile.columns) *
                            round_up(out.h, int64_t{tile.pixel_threads} * tile.rows);
    return static_cast<double>(covered) / static_cast<double>(out.w * out.h);
}

}  // namespace

double estimate_cost(const Job& job, const Tile& tile, const DeviceInfo& device, bool specialized) {
    if (!job.has_weights()) return copy_cost(job, tile);
    if (job.family == Family::separable) return separable_cost(job, tile, device, specialized);
    return job.family == Family::conv ? convolution_cost(job, tile, device) : depthwise_cost(job, tile, device);
}

double estimate_cost(const Job& separable, const Tile& depthwise, const Tile& pointwise, const DeviceInfo& device) {
    // The depthwise rule has a scale of its own, and both overrate what half the bytes save.
    const double scale = separable.input.type == DataType::f16 ? 1.2 : 1;
    return with_launch(scale * 1.85 * depthwise_cost(separable.stages[0], depthwise, device)) +
           with_launch(scale * convolution_cost(separable.stages[1], pointwise, device));
}

}  // namespace halops::detail
