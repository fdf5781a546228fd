#include "runtime/operators/selection.h"

#include <algorithm>
#include <iomanip>
#include <tuple>

#include "runtime/operators/quantization.h"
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

// Direct convolution adds a long sum up in blocks of 128 to 256 terms, and takes up to 192 blocks.
std::string check_sum_length(const Job& job, const Tile& tile) {
    const int64_t longest = job.family == Family::depthwise ? kLongestPlainSum : int64_t{128} * 192 * tile.slices;
    if (tile.compensated || is_8_bit(job.input.type) || job.filter.packed_rows() <= longest) return {};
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

const char* word(WeightStorage storage) {
    return storage == WeightStorage::texture ? "texture" : "buffer";
}

std::string check_storage(const Variant& variant, const Options& options, const StorageChoice& rule) {
    if (variant.storage == WeightStorage::texture && !rule.texture_is_possible)
        return "needs a texture, but " + rule.reason;
    if (options.storage == WeightStorage::automatic || options.storage == variant.storage) return {};
    return concat("reads a ", word(variant.storage), ", but a ", word(options.storage),
                  " was asked for; the names of texture schedules end in _texture");
}

bool is_general(const Variant& variant) {
    return std::string_view(variant.schedule).rfind("general", 0) == 0;
}

// An entry measured the other way, specialized or not, is still better than an estimate.
std::string tuned_schedule(const ContextState& context, const Job& job, const Options& options) {
    for (const bool specialized : {options.specialize, !options.specialize}) {
        if (const auto entry = context.tuned.find({job.text, specialized}); entry != context.tuned.end())
            return entry->second;
    }
    return {};
}

struct Entry {
    const Variant* variant;
    std::string refusal;
    double cost;
};

std::string verdict(const Entry& entry, const Entry& winner, const std::string& why_it_won) {
    if (!entry.refusal.empty()) return "declined: " + entry.refusal;
    if (&entry == &winner) return "chosen: " + why_it_won;
    if (entry.variant->storage != winner.variant->storage)
        return concat("lost: it reads a ", word(entry.variant->storage));
    if (is_general(*entry.variant)) return "lost: it is the last resort";
    return concat("lost: estimated at ", std::fixed, std::setprecision(2), entry.cost / winner.cost,
                  "x the chosen one's time");
}

Status explain_failure(const Job& job, const Options& options, const std::vector<Entry>& entries) {
    std::string names;
    for (const Entry& entry : entries) {
        if (entry.variant->schedule == options.schedule)
            return unsupported("schedule ", options.schedule, ": ", entry.refusal);
        names += concat(names.empty() ? "" : ", ", entry.variant->schedule);
    }
    const std::string kind =
        concat(generator_of(job.family), " in ", to_string(job.input.type), " and ", to_string(job.input.layout));
    if (entries.empty()) return unsupported("this build has no schedule for ", kind);
    if (options.schedule.empty())
        return unsupported("no schedule takes this problem; the last says: ", entries.back().refusal);
    return invalid("schedule: ", options.schedule, " is none of those for ", kind, ": ", names);
}

}  // namespace

Result<Choice> select(const ContextState& context, const Job& job, const Options& options,
                      const Rejections& rejections) {
    HALOPS_TRY(check_enumerator("storage", options.storage, WeightStorage::texture));
    HALOPS_TRY(check_fits_device("input", job.input.bytes(), context.device));
    HALOPS_TRY(check_fits_device("output", job.output.bytes(), context.device));
    if (job.output.elements() > kByteLimit - (1 << 16)) {
        return unsupported("output: ", job.output.elements(),
                           " elements leave no room to number work items in 32 bits");
    }
    const StorageChoice rule = choose_storage(job, context.device);
    if (options.storage == WeightStorage::texture && !rule.texture_is_possible) {
        return unsupported("storage: a texture was asked for, but ", rule.reason);
    }

    std::vector<Entry> entries;
    for (const Variant& variant : context.variants) {
        if (!is_for(job, variant)) continue;
        const auto rejected = rejections.find(variant.schedule);
        std::string refusal = rejected != rejections.end() ? rejected->second : check_storage(variant, options, rule);
        if (refusal.empty()) refusal = check_variant(context, job, variant);
        entries.push_back({&variant, refusal, estimate_cost(job, variant.tile, context.device)});
    }

    const std::string tuned = options.schedule.empty() ? tuned_schedule(context, job, options) : "";
    const auto rank = [&](const Entry& entry) {
        const Variant& variant = *entry.variant;
        const bool is_out =
            !entry.refusal.empty() || !(options.schedule.empty() || options.schedule == variant.schedule);
        return std::tuple{is_out, variant.schedule != tuned, variant.storage != rule.storage, is_general(variant),
                          entry.cost};
    };
    const auto winner = std::min_element(entries.begin(), entries.end(),
                                         [&](const Entry& a, const Entry& b) { return rank(a) < rank(b); });
    if (winner == entries.end() || std::get<0>(rank(*winner))) return explain_failure(job, options, entries);

    const Variant& variant = *winner->variant;
    const std::string why = !options.schedule.empty()   ? "asked for by name"
                            : variant.schedule == tuned ? "named by the tuning file"
                            : is_general(variant)       ? "the general schedule, as no tiled one takes this problem"
                                                        : "the lowest estimated cost";
    Selection selection{variant.schedule, kernel_name(job), variant.storage, rule.reason, {}};
    if (variant.storage != rule.storage)
        selection.storage_reason = concat("against the default, a ", word(rule.storage), ": ", rule.reason);
    for (const Entry& entry : entries) {
        selection.candidates.push_back({entry.variant->schedule, entry.variant->storage, entry.refusal.empty(),
                                        verdict(entry, *winner, why), entry.cost / winner->cost});
    }
    return Choice{&variant, selection};
}

}  // namespace halops::detail
