#include "runtime/operators/selection.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <tuple>

#include "runtime/operators/tensors.h"

namespace halops::detail {
namespace {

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

// An entry measured the other way, specialized or not, or on dense tensors, is still better than an estimate.
std::string tuned_schedule(const ContextState& context, const Job& job, const Options& options) {
    for (const ViewLanes& lanes : {view_lanes(job), ViewLanes()}) {
        for (const bool specialized : {options.specialize, !options.specialize}) {
            const auto entry = context.tuned.find({job.tuning_key, lanes, specialized});
            if (entry != context.tuned.end()) return entry->second;
        }
    }
    return {};
}

// One way to run the job: a variant, or a variant for each of its stages.
struct Entry {
    std::string schedule;
    WeightStorage storage;
    std::string refusal;
    double cost;
    std::vector<Choice::Launch> launches;

    bool is_general() const { return schedule.rfind("general", 0) == 0; }
};

Entry two_launches(const ContextState& context, const Job& job, const Options& options, const Rejections& rejections) {
    Entry entry{kTwoLaunches, WeightStorage::buffer, "", 0, {}};
    for (const Job& stage : job.stages) {
        // A texture that was asked for is for the depthwise weights, as it is for a depthwise operator.
        const bool is_first = entry.launches.empty();
        const WeightStorage storage =
            is_first || options.storage != WeightStorage::texture ? options.storage : WeightStorage::automatic;
        const auto choice = select(context, stage, {"", storage, options.specialize}, rejections);
        if (!choice.ok()) return {kTwoLaunches, entry.storage, choice.status().message(), HUGE_VAL, {}};
        if (is_first) entry.storage = choice->selection.storage;
        entry.launches.push_back(choice->launches[0]);
    }
    entry.cost = estimate_cost(job, entry.launches[0].variant->tile, entry.launches[1].variant->tile, context.device);
    return entry;
}

std::string verdict(const Entry& entry, const Entry& winner, const std::string& why_it_won, bool by_cost) {
    if (!entry.refusal.empty()) return "declined: " + entry.refusal;
    if (&entry == &winner) return "chosen: " + why_it_won;
    if (!by_cost) return "lost: another was " + why_it_won;
    if (entry.storage != winner.storage && entry.cost < winner.cost)
        return concat("lost: it reads a ", word(entry.storage));
    if (entry.is_general()) return "lost: it is the last resort";
    return concat("lost: estimated at ", std::fixed, std::setprecision(2), entry.cost / winner.cost,
                  "x the chosen one's time");
}

Status explain_failure(const Job& job, const Options& options, const std::vector<Entry>& entries) {
    std::string names;
    for (const Entry& entry : entries) {
        if (entry.schedule == options.schedule) return unsupported("schedule ", options.schedule, ": ", entry.refusal);
        names += concat(names.empty() ? "" : ", ", entry.schedule);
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
        const auto rejected = rejections.find(&variant);
        std::string refusal = rejected != rejections.end() ? rejected->second : check_storage(variant, options, rule);
        if (refusal.empty()) refusal = check_variant(context, job, variant);
        entries.push_back({variant.schedule,
                           variant.storage,
                           refusal,
                           estimate_cost(job, variant.tile, context.device, options.specialize),
                           {{&job, &variant}}});
    }
    if (!job.stages.empty()) entries.push_back(two_launches(context, job, options, rejections));

    const std::string tuned = options.schedule.empty() ? tuned_schedule(context, job, options) : "";
    const auto rank = [&](const Entry& entry) {
        const bool is_out = !entry.refusal.empty() || !(options.schedule.empty() || options.schedule == entry.schedule);
        // Saving a launch and a tensor counts for more than where the weights are.
        const bool against_rule = entry.storage != rule.storage && job.stages.empty();
        return std::tuple{is_out, entry.schedule != tuned, against_rule, entry.is_general(), entry.cost};
    };
    const auto winner = std::min_element(entries.begin(), entries.end(),
                                         [&](const Entry& a, const Entry& b) { return rank(a) < rank(b); });
    if (winner == entries.end() || std::get<0>(rank(*winner))) return explain_failure(job, options, entries);

    std::string why = !options.schedule.empty()   ? "asked for by name"
                      : winner->schedule == tuned ? "named by the tuning file"
                      : winner->is_general()      ? "the general schedule, as no tiled one takes this problem"
                                                  : "the lowest estimated cost";
    const bool by_cost = options.schedule.empty() && winner->schedule != tuned;
    Selection selection{winner->schedule, kernel_name(job), winner->storage, rule.reason, {}};
    if (const auto& launches = winner->launches; launches.size() > 1) {
        why += concat("; its stages use ", launches[0].variant->schedule, " and ", launches[1].variant->schedule);
        selection.kernel_name = concat(kernel_name(*launches[0].job), ", ", kernel_name(*launches[1].job));
    }
    if (winner->storage != rule.storage)
        selection.storage_reason = concat("against the default, a ", word(rule.storage), ": ", rule.reason);
    for (const Entry& entry : entries) {
        selection.candidates.push_back({entry.schedule, entry.storage, entry.refusal.empty(),
                                        verdict(entry, *winner, why, by_cost), entry.cost / winner->cost});
    }
    return Choice{winner->launches, selection};
}

}  // namespace halops::detail
