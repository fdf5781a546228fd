#include <algorithm>
#include <chrono>
#include <cmath>

#include "halops/tuning.h"
#include "runtime/operators/selection.h"
#include "runtime/tuning/probe.h"
#include "runtime/tuning/tuning_file.h"

namespace halops {

using namespace detail;

namespace {

double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// The default first, then by estimated cost.
Result<std::vector<std::string>> likeliest_first(const Context& context, const Problem& problem,
                                                 const TuneOptions& options) {
    HALOPS_LET(selection, explain(context, problem, {"", options.storage, options.specialize}));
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
    HALOPS_LET(probe, Probe::create(context, problem));
    HALOPS_LET(general,
               probe.compile({std::holds_alternative<SeparableConv2dDesc>(problem) ? kTwoLaunches : "general"}));
    HALOPS_LET(expected, probe.output_of(general));

    const auto time = [&](const std::string& schedule) -> Result<double> {
        HALOPS_LET(layer, probe.compile({schedule, options.storage, options.specialize}));
        HALOPS_LET(output, probe.output_of(layer));
        if (!probe.agree(output, expected)) return unsupported("its output differs from the general schedule's");
        return probe.microseconds(layer);
    };
    TuneProgress best;
    for (const std::string& schedule : names) {
        const bool too_late = !best.schedule.empty() && schedule != earlier && now() > deadline;
        const Result<double> measured = too_late ? unsupported("the time ran out") : time(schedule);
        const TuneProgress outcome{index, schedule, measured.ok() ? *measured : 0, measured.status().message()};
        if (options.progress) options.progress(outcome);
        if (measured.ok() && (best.schedule.empty() || outcome.time_us < best.time_us)) best = outcome;
    }
    return best;
}

}  // namespace

Result<std::string> tune(const Context& context, const std::vector<Problem>& problems, const TuneOptions& options) {
    if (!(options.seconds > 0)) return invalid("seconds: ", options.seconds, " is not over 0");
    HALOPS_LET(entries, options.earlier.find_first_not_of(" \t\r\n") == std::string::npos
                            ? std::vector<TuningEntry>()
                            : read_tuning(options.earlier, "the earlier tuning file"));
    for (const Problem& problem : problems) HALOPS_TRY(likeliest_first(context, problem, options).status());

    const DeviceInfo& device = context.device();
    const double end = now() + options.seconds;
    for (size_t i = 0; i < problems.size(); ++i) {
        if (i > 0 && now() > end) {
            if (options.progress) options.progress({i, "", 0, "the time ran out"});
            continue;
        }
        HALOPS_LET(job, make_job(problems[i]));
        const ViewLanes lanes = view_lanes(job);
        const auto is_replaced = [&](const TuningEntry& old) {
            return is_for_device(old, device) && old.key == job.tuning_key && old.lanes == lanes &&
                   old.specialized == options.specialize;
        };
        const auto earlier = std::find_if(entries.rbegin(), entries.rend(), is_replaced);
        HALOPS_LET(best, race(context, problems[i], i, options, earlier == entries.rend() ? "" : earlier->schedule,
                              now() + (end - now()) / static_cast<double>(problems.size() - i)));
        if (best.schedule.empty()) continue;
        entries.erase(std::remove_if(entries.begin(), entries.end(), is_replaced), entries.end());
        entries.push_back({device.name, device.driver, device.version, job.text, lanes, options.specialize,
                           best.schedule, std::round(best.time_us * 10) / 10, job.tuning_key});
    }
    return write_tuning(entries);
}

}  // namespace halops
