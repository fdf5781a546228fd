#include <algorithm>
#include <chrono>
#include <cmath>

#include "halops/tuning.h"
#include "runtime/operators/table.h"
#include "runtime/tuning/probe.h"
#include "runtime/tuning/tuning_file.h"

namespace halops {

using namespace detail;

namespace {

double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Options options_for(const TuneOptions& options, std::string schedule) {
    return {std::move(schedule), options.storage, options.specialize, options.allow_workspace, options.precision};
}

// The default first, then by estimated cost.
Result<std::vector<std::string>> likeliest_first(const Context& context, const Problem& problem,
                                                 const TuneOptions& options) {
    HALOPS_LET(selection, explain(context, problem, options_for(options, "")));
    std::vector<Candidate>& candidates = selection.candidates;
    const auto rank = [&](const Candidate& candidate) {
        return std::pair{candidate.schedule != selection.schedule, candidate.relative_cost};
    };
    std::stable_sort(candidates.begin(), candidates.end(),
                     [&](const Candidate& a, const Candidate& b) { return rank(a) < rank(b); });
    std::vector<std::string> names;
    for (const Candidate& candidate : candidates) {
        if (candidate.applicable) names.push_back(candidate.schedule);
    }
    return names;
}

// The fastest candidate that is right; its schedule is empty if none is. The default and the earlier choice are timed
// even past the deadline, so that a short budget never records a worse one.
Result<TuneProgress> race(const Context& context, const Problem& problem, size_t index, const TuneOptions& options,
                          const std::string& earlier, double deadline) {
    HALOPS_LET(names, likeliest_first(context, problem, options));
    HALOPS_LET(node, make_node(problem));
    HALOPS_LET(probe, Probe::create(context, problem));
    HALOPS_LET(general, probe.compile({node.definition->general, WeightStorage::automatic, false, true}));
    HALOPS_LET(expected, probe.output_of(general));

    const auto time = [&](const std::string& schedule) -> Result<double> {
        HALOPS_LET(layer, probe.compile(options_for(options, schedule)));
        HALOPS_LET(output, probe.output_of(layer));
        if (!probe.agree(output, expected, options.precision))
            return unsupported("its output differs from the general schedule's");
        return probe.microseconds(layer);
    };
    TuneProgress best;
    for (const std::string& schedule : names) {
        const bool too_late = !best.schedule.empty() && schedule != earlier && now() > deadline;
        const Result<double> measured = too_late ? unsupported("the time ran out") : time(schedule);
        if (measured.status().code() == StatusCode::out_of_memory) return measured.status();
        const TuneProgress outcome{index, schedule, measured.ok() ? *measured : 0, measured.status().message()};
        if (options.progress) options.progress(outcome);
        if (measured.ok() && (best.schedule.empty() || outcome.time_us < best.time_us)) best = outcome;
    }
    return best;
}

// The entry for a problem, with no schedule yet.
Result<TuningEntry> blank_entry(const DeviceInfo& device, const Problem& problem, const TuneOptions& options) {
    HALOPS_LET(node, make_node(problem));
    return TuningEntry{
        device.name, device.driver,   device.version,   node.text, view_lanes(node), options.specialize, "",
        0,           node.tuning_key, options.precision};
}

// Removes the entries that `fresh` replaces, and returns the schedule that was in force.
std::string take_replaced(std::vector<TuningEntry>& entries, const TuningEntry& fresh, const DeviceInfo& device) {
    const auto replaced = std::stable_partition(entries.begin(), entries.end(), [&](const TuningEntry& old) {
        return old.key != fresh.key || old.lanes != fresh.lanes || old.specialized != fresh.specialized ||
               old.precision != fresh.precision || !is_for_device(old, device);
    });
    std::string schedule = replaced == entries.end() ? "" : entries.back().schedule;
    entries.erase(replaced, entries.end());
    return schedule;
}

// Refuses what would fail later, before the time is spent. Problems that the budget cannot reach go unchecked.
Status check_request(const Context& context, const std::vector<Problem>& problems, const TuneOptions& options,
                     std::vector<TuningEntry> entries, double end) {
    for (size_t i = 0; i < problems.size() && (i == 0 || now() < end); ++i) {
        HALOPS_LET(names, likeliest_first(context, problems[i], options));
        HALOPS_LET(entry, blank_entry(context.device(), problems[i], options));
        for (const std::string& name : names) {
            if (name.size() > entry.schedule.size()) entry.schedule = name;
        }
        entry.time_us = 999999999.9;  // As long as a time's text gets.
        entries.push_back(entry);
    }
    return write_tuning(entries).status();
}

}  // namespace

Result<std::string> tune(const Context& context, const std::vector<Problem>& problems, const TuneOptions& options) try {
    const double end = now() + options.seconds;
    if (context.handle() == nullptr) return invalid("context: it was moved from");
    if (!(options.seconds > 0)) return invalid("seconds: ", options.seconds, " is not over 0");
    HALOPS_LET(entries, options.earlier.find_first_not_of(" \t\r\n") == std::string::npos
                            ? std::vector<TuningEntry>()
                            : read_tuning(options.earlier, "the earlier tuning file"));
    for (const Problem& problem : problems) HALOPS_TRY(make_node(problem).status());
    // Half the budget at most, so that a long list still gets some of its problems measured.
    HALOPS_TRY(check_request(context, problems, options, entries, (now() + end) / 2));

    for (size_t i = 0; i < problems.size(); ++i) {
        if (i > 0 && now() > end) {
            if (options.progress) options.progress({i, "", 0, "the time ran out"});
            continue;
        }
        HALOPS_LET(entry, blank_entry(context.device(), problems[i], options));
        std::vector<TuningEntry> kept = entries;
        const std::string earlier = take_replaced(kept, entry, context.device());
        const double share = (end - now()) / static_cast<double>(problems.size() - i);
        HALOPS_LET(best, race(context, problems[i], i, options, earlier, now() + share));
        if (best.schedule.empty()) continue;
        entry.schedule = best.schedule;
        entry.time_us = std::round(best.time_us * 10) / 10;
        entries = std::move(kept);
        entries.push_back(entry);
    }
    return write_tuning(entries);
}
HALOPS_CATCH

}  // namespace halops
