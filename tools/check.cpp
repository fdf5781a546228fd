// `halops check`: seeded random data through each schedule, against the CPU reference.
#include <iostream>

#include "tools/commands.h"
#include "tools/failure.h"
#include "tools/models.h"
#include "tools/network_check.h"
#include "tools/trial.h"

namespace halops::tools {
namespace {

struct Tally {
    int passed = 0, failed = 0, declined = 0;
};

void check_row(Trial& trial, const Case& problem, const Options& options, bool may_decline, Tally& tally) {
    std::string schedule = options.schedule;
    Verdict verdict;
    try {
        const Operator layer = trial.create(options);
        may_decline = false;
        schedule = layer.selection().schedule;
        verdict = trial.check(layer, options.precision);
    } catch (const std::runtime_error& error) {
        if (may_decline && is_unsupported(error)) {
            ++tally.declined;
            std::cout << "declined  " << problem.text << "  [" << schedule << "]  " << error.what() << std::endl;
            return;
        }
        verdict.failure = error.what();
    }
    ++(verdict.failure.empty() ? tally.passed : tally.failed);
    std::cout << (verdict.failure.empty() ? "ok    " : "FAIL  ") << problem.text << "  [" << schedule << "]  ";
    if (verdict.failure.empty()) std::cout << "error " << verdict.error;
    std::cout << verdict.failure << std::endl;
}

void check_model(const Context& context, const ModelCase& model, uint32_t seed, Tally& tally) {
    const std::vector<HostArray> inputs = model.inputs(seed);
    const std::vector<HostArray> outputs = model.trial(context, inputs).run();
    const Verdict verdict = judge_network(context, model.graph, model.options, inputs, outputs);
    ++(verdict.failure.empty() ? tally.passed : tally.failed);
    std::cout << (verdict.failure.empty() ? "ok    " : "FAIL  ") << model.name << "  [network]  ";
    if (verdict.failure.empty()) std::cout << "error " << verdict.error;
    std::cout << verdict.failure << std::endl;
}

}  // namespace

int check_command(const Request& request, uint32_t seed) {
    const std::vector<Case> cases = read_cases(request);
    const std::map<size_t, ModelCase> models = load_models(request, cases);
    const Context context = open_context(request);
    const std::vector<std::vector<Options>> rows = rows_of(context, cases, request.options);

    std::cout << "device: " << context.device().name << "\n";
    Tally tally;
    for (size_t i = 0; i < cases.size(); ++i) {
        if (cases[i].is_model) {
            check_model(context, models.at(i), seed, tally);
            continue;
        }
        Trial trial(context, cases[i].problem, random_sample(cases[i].problem, seed));
        const int tried = tally.passed + tally.failed;
        for (const Options& options : rows[i])
            check_row(trial, cases[i], options, request.wants_all_schedules(), tally);
        if (tally.passed + tally.failed > tried) continue;
        ++tally.failed;
        std::cout << "FAIL  " << cases[i].text << "  every schedule was declined" << std::endl;
    }
    std::cout << tally.passed << " passed, " << tally.failed << " failed";
    if (tally.declined > 0) std::cout << ", " << tally.declined << " declined";
    std::cout << "\n";
    return tally.failed == 0 ? 0 : 1;
}

}  // namespace halops::tools
