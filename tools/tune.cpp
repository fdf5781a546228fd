// `halops tune`: times the schedules of each distinct problem, and keeps a tuning file up to date.
#include <iomanip>
#include <iostream>

#include "tools/commands.h"
#include "tools/models.h"
#include "tools/whole_file.h"

namespace halops::tools {
namespace {

// Each text once, where it first comes, with how often it does.
class Tally {
public:
    void add(const Case& problem) {
        const auto [entry, is_new] = places_.emplace(to_string(problem.problem), cases.size());
        if (is_new) cases.push_back(problem);
        repeats.resize(cases.size());
        ++repeats[entry->second];
    }

    std::vector<Case> cases;
    std::vector<int> repeats;

private:
    std::map<std::string, size_t> places_;
};

void print_summary(const Tally& tally, const std::vector<TuneChoice>& choices) {
    double before = 0, after = 0;
    size_t complete = 0;
    for (const TuneChoice& choice : choices) {
        before += tally.repeats[choice.problem] * choice.default_us;
        after += tally.repeats[choice.problem] * choice.time_us;
        complete += choice.is_complete ? 1 : 0;
    }
    if (complete < tally.cases.size())
        std::cout << complete << " of " << tally.cases.size() << " problems are done; run it again to go on\n";
    std::cout << std::fixed << std::setprecision(1) << "saved " << before - after << " us of " << before << " us ("
              << (before > 0 ? 100 * (before - after) / before : 0) << "%), over " << choices.size() << " problems\n";
}

}  // namespace

int tune_command(const Request& request, const TuneSettings& settings) {
    const std::vector<Case> given = read_cases(request);
    if (!request.options.schedule.empty()) throw BadInput("--schedule: tune tries every schedule");
    const std::map<size_t, ModelCase> models = load_models(request, given);
    const Context context = open_context(request);
    Tally tally;
    for (size_t i = 0; i < given.size(); ++i) {
        for (const Case& one : given[i].is_model ? problems_of(context, models.at(i)) : std::vector{given[i]})
            tally.add(one);
    }
    std::vector<Problem> problems;
    problems.reserve(tally.cases.size());
    for (const Case& problem : tally.cases) problems.push_back(problem.problem);

    const std::string& output = settings.output;
    const auto save = [&](const std::string& text) {
        write_whole_file(output, [&](std::ostream& file) { file << text; });
    };
    TuneOptions options{settings.seconds, request.options.storage, request.options.specialize};
    options.allow_workspace = request.options.allow_workspace;
    options.precision = request.options.precision;
    options.resume = !settings.again;
    if (std::filesystem::is_regular_file(output)) options.earlier = read_text(output);
    if (std::filesystem::is_regular_file(output) || !std::filesystem::exists(output)) options.checkpoint = save;
    require(tune(context, {}, {1, {}, false, options.earlier}).status(), output);  // Whether it is a tuning file.

    const auto line_for = [&](size_t problem) -> std::ostream& {
        return std::cout << "[" << problem + 1 << "/" << problems.size() << "] " << tally.cases[problem].text << "  ";
    };
    options.progress = [&](const TuneProgress& step) {
        line_for(step.problem) << step.schedule << "  ";
        if (step.note.empty()) std::cout << step.time_us << " us";
        std::cout << step.note << std::endl;
    };
    std::vector<TuneChoice> choices;
    options.chosen = [&](const TuneChoice& choice) {
        choices.push_back(choice);
        std::cout << "  keeps " << choice.schedule << " for " << tally.cases[choice.problem].text << std::endl;
    };
    std::cout << "device: " << context.device().name << std::endl;
    check_writable(output);  // Before the time is spent.
    save(require(tune(context, problems, options)));
    std::cout << "wrote " << output << "\n";
    print_summary(tally, choices);
    return 0;
}

}  // namespace halops::tools
