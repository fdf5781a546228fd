// `halops explain`: which schedule each problem gets, and why, as text or as JSON.
#include <iostream>
#include <nlohmann/json.hpp>

#include "tools/commands.h"
#include "tools/failure.h"
#include "tools/models.h"
#include "tools/printable.h"

namespace halops::tools {
namespace {

using Json = nlohmann::ordered_json;

// What the choices are made for: a real device, or a profile's typical one, which needs no OpenCL platform.
class Target {
public:
    explicit Target(const Request& request) : options_(request.options) {
        if (request.profile.empty() || request.device || !request.tuning.empty()) context_ = open_context(request);
        device_ = context_ ? context_->device() : require(typical_device(request.profile));
    }

    const DeviceInfo& device() const { return device_; }

    Selection select(const Case& problem) const {
        return require(
            context_ ? explain(*context_, problem.problem, options_) : explain_for(device_, problem.problem, options_),
            problem.text);
    }

    std::string source(const Case& problem) const {
        if (!context_) return require(kernel_source_for(device_, problem.problem, options_), problem.text);
        const Sample sample = random_sample(problem.problem, 1);
        return require(create_operator(*context_, context_->queue(), problem.problem, sample.as_weights(), options_),
                       problem.text)
            .kernel_source();
    }

    NetworkPlan plan(const ModelCase& model) const {
        const Result<NetworkPlan> planned = context_ ? Network::explain(*context_, model.graph, model.options)
                                                     : Network::explain_for(device_, model.graph, model.options);
        model.require(planned.status());
        return *planned;
    }

    std::string source(const ModelCase& model) const {
        if (context_) return model.trial(*context_, model.inputs(1)).network().kernel_source();
        std::string text;
        for (const NetworkPlan::Step& step : plan(model).steps) text += source({to_string(step.problem), step.problem});
        return text;
    }

private:
    Options options_;
    std::optional<Context> context_;
    DeviceInfo device_;
};

void print_text(const Case& problem, const Selection& selection) {
    std::cout << "\nproblem: " << problem.text << "\nschedule: " << selection.schedule
              << "\nkernel: " << selection.kernel_name << "\nweights: " << to_string(selection.storage) << "\n  "
              << selection.storage_reason << "\nlaunches:\n";
    int number = 0;
    for (const LaunchInfo& launch : selection.launches) {
        std::cout << "  " << ++number << ". " << launch.problem << "  [" << launch.schedule << "]  "
                  << launch.kernel_name << ", estimated at " << launch.estimate_us << " us\n";
    }
    std::cout << "schedules:\n";
    for (const Candidate& candidate : selection.candidates)
        std::cout << "  " << candidate.schedule << ": " << candidate.verdict << "\n";
}

void print_text(const ModelCase& model, const NetworkPlan& plan, const std::string& source) {
    std::cout << "\nmodel: " << model.name << "\n";
    int number = 0;
    for (const NetworkPlan::Step& step : plan.steps) {
        std::string nodes;
        for (const std::string& name : step.nodes) nodes += (nodes.empty() ? "  for " : ", ") + printable(name);
        for (const LaunchInfo& launch : step.launches)
            std::cout << "  " << ++number << ". " << launch.problem << "  [" << launch.schedule << "]" << nodes << "\n";
    }
    std::cout << source << number << " launches, " << plan.workspace_bytes << " bytes of workspace\n";
}

Json record(const LaunchInfo& launch) {
    Json terms = Json::object();
    for (const CostTerm& term : launch.terms) terms[term.name] = terms.value(term.name, 0.0) + term.amount;
    return {{"kernel_name", launch.kernel_name}, {"schedule", launch.schedule},       {"problem", launch.problem},
            {"family", launch.family},           {"estimate_us", launch.estimate_us}, {"terms", terms}};
}

Json record(const Candidate& candidate) {
    Json launches = Json::array();
    for (const LaunchInfo& launch : candidate.launches) launches.push_back(record(launch));
    return {{"schedule", candidate.schedule},
            {"storage", to_string(candidate.storage)},
            {"applicable", candidate.applicable},
            {"verdict", candidate.verdict},
            {"launches", launches}};
}

Json record(const Case& problem, const Selection& selection) {
    Json candidates = Json::array();
    for (const Candidate& candidate : selection.candidates) candidates.push_back(record(candidate));
    return {{"problem", problem.text},
            {"schedule", selection.schedule},
            {"kernel_name", selection.kernel_name},
            {"storage", to_string(selection.storage)},
            {"storage_reason", selection.storage_reason},
            {"candidates", candidates}};
}

Json record(const Case& model, const NetworkPlan& plan) {
    Json launches = Json::array();
    for (const NetworkPlan::Step& step : plan.steps) {
        for (const LaunchInfo& launch : step.launches) launches.emplace_back(record(launch))["nodes"] = step.nodes;
    }
    return {{"model", model.text},
            {"launches", launches},
            {"workspace_bytes", plan.workspace_bytes},
            {"peak_live_bytes", plan.peak_live_bytes}};
}

}  // namespace

int explain_command(const Request& request, const ExplainSettings& settings) {
    const std::vector<Case> cases = read_cases(request);
    require_one_schedule(request);
    const std::map<size_t, ModelCase> models = load_models(request, cases);
    const Target target(request);
    const auto source = [&](size_t i) {
        return !settings.show_source ? "" : cases[i].is_model ? target.source(models.at(i)) : target.source(cases[i]);
    };
    if (settings.format == "json") {
        Json records = Json::array();
        for (size_t i = 0; i < cases.size(); ++i) {
            records.push_back(cases[i].is_model ? record(cases[i], target.plan(models.at(i)))
                                                : record(cases[i], target.select(cases[i])));
            if (settings.show_source) records.back()["source"] = source(i);
        }
        std::cout << records.dump(2, ' ', false, Json::error_handler_t::replace) << "\n";
        return 0;
    }
    std::cout << "device: " << target.device().name
              << "\nprofile: " << (request.profile.empty() ? profile_of(target.device()) : request.profile) << "\n";
    for (size_t i = 0; i < cases.size(); ++i) {
        if (cases[i].is_model) {
            print_text(models.at(i), target.plan(models.at(i)), source(i));
        } else {
            print_text(cases[i], target.select(cases[i]));
            std::cout << source(i);
        }
    }
    return 0;
}

}  // namespace halops::tools
