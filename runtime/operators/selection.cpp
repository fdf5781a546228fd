#include "runtime/operators/selection.h"

#include <iomanip>
#include <limits>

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
    if (job.family != Family::depthwise || (tile.columns * tile.rows == 1 && tile.kernel == 0)) return {};
    const Filter& filter = job.filter;
    const std::vector<Axis> input = axes(job.input);
    const int64_t reach = (tile.columns * filter.stride.w + tile.kernel) * input[1].stride +
                          (tile.rows * filter.stride.h + tile.kernel) * input[2].stride;
    const auto span = static_cast<int64_t>(job.input.bytes() / size_of(job.input.type));
    return span + reach < kByteLimit ? "" : "its tile spans too much of this input for 32-bit addresses";
}

// Rounding errors grow with the number of terms that one f32 accumulator takes. Depthwise sums are held to what is safe
// even for equal terms, as in average pooling.
std::string check_sum_length(const Job& job, const Tile& tile) {
    const int64_t longest = (job.family == Family::depthwise ? 256 : 8192) * int64_t{tile.slices};
    if (tile.compensated || job.filter.packed_rows() <= longest) return {};
    return concat("a sum of ", job.filter.packed_rows(), " terms is over its limit of ", longest, " for accuracy");
}

std::string check_channels(const Job& job, const Tile& tile) {
    const int lanes = lanes_of(job.family, tile);
    const bool conv = job.family == Family::conv;
    if (tile.aligned_input && job.filter.multiplier != 1) return "takes only multiplier 1";
    if (tile.aligned_input && (!is_aligned(job.input, lanes) || (conv && job.filter.in_per_group % lanes != 0))) {
        return concat("needs the input's channels (per group), strides and offset in multiples of ", lanes);
    }
    if (tile.aligned_output && (!is_aligned(job.output, lanes) || (conv && job.filter.out_per_group % lanes != 0))) {
        return concat("needs the output's channels (per group), strides and offset in multiples of ", lanes);
    }
    if (!conv && job.output.shape.c % lanes != 0) return concat("needs output channels in multiples of ", lanes);
    return {};
}

std::string check_device(const Tile& tile, const DeviceInfo& device) {
    const int64_t items = int64_t{tile.threads} * tile.pixel_threads * tile.slices;
    if (static_cast<size_t>(items) > device.max_work_group_size) {
        return concat("its ", items, " work items are over the device's limit of ", device.max_work_group_size);
    }
    return {};
}

std::string check_variant(const ContextState& context, const Job& job, const Variant& variant) {
    for (std::string reason :
         {check_window(job.filter, variant.tile), check_reach(job, variant.tile), check_sum_length(job, variant.tile),
          check_channels(job, variant.tile), check_device(variant.tile, context.device)}) {
        if (!reason.empty()) return reason;
    }
    // The pipeline has the last word, and alone knows its local memory.
    const auto recording = record(variant, bind(job, variant));
    if (!recording.ok()) return recording.status().message();
    if (recording->local_memory_bytes > context.device.local_memory_bytes) {
        return concat("its ", recording->local_memory_bytes, " bytes of local memory are over the device's ",
                      context.device.local_memory_bytes);
    }
    return {};
}

Status explain_failure(const Job& job, const Options& options, const std::vector<Candidate>& candidates) {
    std::string names;
    for (const Candidate& candidate : candidates) {
        if (candidate.schedule == options.schedule)
            return unsupported("schedule ", options.schedule, ": ", candidate.verdict);
        names += concat(names.empty() ? "" : ", ", candidate.schedule);
    }
    const std::string kind =
        concat(generator_of(job.family), " in ", to_string(job.input.type), " and ", to_string(job.input.layout));
    if (candidates.empty()) return unsupported("this build has no schedule for ", kind);
    if (options.schedule.empty())
        return unsupported("no schedule takes this problem; the last says: ", candidates.back().verdict);
    return invalid("schedule: ", options.schedule, " is none of those for ", kind, ": ", names);
}

}  // namespace

Result<Choice> select(const ContextState& context, const Job& job, const Options& options,
                      const Rejections& rejections) {
    HALOPS_TRY(check_enumerator("storage", options.storage, WeightStorage::texture));
    HALOPS_TRY(check_fits_device("input", job.input.bytes(), context.device));
    HALOPS_TRY(check_fits_device("output", job.output.bytes(), context.device));
    if (options.storage == WeightStorage::texture)
        return unsupported("storage: no schedule reads weights from a texture");

    Choice choice;
    std::vector<Candidate>& candidates = choice.selection.candidates;
    std::vector<double> costs;
    double least = std::numeric_limits<double>::infinity();
    for (const Variant& variant : context.variants) {
        if (!is_for(job, variant)) continue;
        const auto rejected = rejections.find(variant.schedule);
        const std::string reason =
            rejected != rejections.end() ? rejected->second : check_variant(context, job, variant);
        candidates.push_back({variant.schedule, variant.storage, reason.empty(), reason});
        costs.push_back(reason.empty() ? estimate_cost(job, variant.tile, context.device) : 0);
        if (reason.empty() &&
            (options.schedule.empty() ? costs.back() < least : options.schedule == variant.schedule)) {
            least = costs.back();
            choice.variant = &variant;
        }
    }
    if (choice.variant == nullptr) return explain_failure(job, options, candidates);

    for (size_t i = 0; i < candidates.size(); ++i) {
        Candidate& candidate = candidates[i];
        if (candidate.schedule == choice.variant->schedule) {
            candidate.verdict = !options.schedule.empty() ? "chosen: asked for by name"
                                : candidate.schedule == "general"
                                    ? "chosen: the general schedule, as no tiled one suits this problem"
                                    : "chosen: the lowest estimated cost";
        } else if (candidate.applicable) {
            candidate.verdict = concat("lost: estimated at ", std::fixed, std::setprecision(2), costs[i] / least,
                                       "x the chosen one's time");
        } else {
            candidate.verdict = "declined: " + candidate.verdict;
        }
    }
    choice.selection.schedule = choice.variant->schedule;
    choice.selection.kernel_name = kernel_name(job);
    choice.selection.storage_reason = "every schedule reads a buffer";
    return choice;
}

}  // namespace halops::detail
