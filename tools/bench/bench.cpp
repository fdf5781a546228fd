#include "tools/bench/bench.h"

#include <cmath>
#include <iostream>

#include "harness/failure.h"
#include "harness/records.h"
#include "tools/bench/table.h"
#include "tools/bench/workload.h"
#include "tools/models.h"

namespace halops::bench {
namespace {

using namespace tools;

void count_work(const Problem& problem, Row& row) {
    const Signature arrays = require(signature(problem));
    const auto add = [&](int64_t elements, DataType type) {
        row.bytes += static_cast<double>(elements * size_of(type));
    };
    for (const TensorDesc& tensor : {arrays.input, arrays.output}) add(tensor.elements(), tensor.type);
    for (const TensorDesc& operand : arrays.operands) add(operand.elements(), operand.type);
    for (const WeightSignature& array : arrays.weights) add(elements_of(array), array.type);
    row.flops += 2 * arrays.multiply_adds;
}

// Measures the rows, in the order in which they are added.
class Report {
public:
    Report(const Context& context, Settings settings, bool may_decline)
        : context_(context),
          workload_(context, !settings.skips_check),
          settings_(std::move(settings)),
          may_decline_(may_decline) {}

    void add(const Case& problem, const std::vector<Options>& rows) {
        const size_t before = rows_.size();
        const Stages unfused = settings_.unfused ? unfuse(problem.problem) : Stages();
        for (Options options : rows) {
            Row row = describe(problem, options);
            if (!measure(row, {problem.problem}, options, "") || unfused.empty()) continue;
            options.schedule = row.schedule;
            row.is_default = false;
            measure(row, unfused, options, "+post_ops");
        }
        if (rows_.size() > before) return;
        std::cerr << "FAIL  " << problem.text << "  every schedule was declined\n";
        rows_.push_back({problem.text, "", ""});
        failed_ = true;
    }

    void add(const ModelCase& model) {
        const SessionTrial trial = model.trial(context_, model.inputs(1));
        Row row{model.name, "network", "", true};
        Verdict verdict{NAN, {}};
        if (!settings_.skips_check) verdict = judge_model(context_, model, 1, [&] { return trial.run(); });
        row.error = verdict.error;
        for (const NetworkPlan::Step& step : trial.plan().steps) count_work(step.problem, row);
        if (!verdict.failure.empty()) {
            std::cerr << "FAIL  " << model.name << "  [network]  " << verdict.failure << "\n";
            failed_ = true;
            return rows_.push_back(row);
        }
        row.time_us = trial.time(settings_.seconds);
        rows_.push_back(row);
        if (settings_.profile) add_launches(row, trial.time_launches());
    }

    const std::vector<Row>& rows() const { return rows_; }
    bool failed() const { return failed_; }

private:
    Row describe(const Case& problem, const Options& options) const {
        const Selection selection = require(explain(context_, problem.problem, options));
        Row row{problem.text, selection.schedule, to_string(selection.storage)};
        row.is_default = row.schedule == require(explain(context_, problem.problem, unforced(options))).schedule;
        count_work(problem.problem, row);
        return row;
    }

    // Returns false for a decline, which gets no row.
    bool measure(Row& row, const Stages& stages, const Options& options, const std::string& suffix) {
        Row timed = row;
        std::vector<TimedLaunch> launches;
        try {
            timed.error = workload_.prepare(stages, options);
            // Where the driver refuses the first choice, `create` takes the next.
            timed.schedule = row.schedule = workload_.selection().schedule;
            timed.storage = row.storage = to_string(workload_.selection().storage);
            timed.input = workload_.selection().launches[0].reads_image ? "image" : "buffer";
            timed.time_us = workload_.time(settings_.seconds);
            if (settings_.profile) launches = workload_.time_each_launch();
        } catch (const std::runtime_error& error) {
            const bool declined = may_decline_ && is_unsupported(error);
            std::cerr << (declined ? "declined  " : "FAIL  ") << row.problem << "  [" << row.schedule << suffix << "]  "
                      << error.what() << "\n";
            if (declined) return false;
            timed.time_us = 0;
            failed_ = true;
        }
        timed.schedule += suffix;
        rows_.push_back(timed);
        add_launches(timed, launches);
        return true;
    }

    void add_launches(const Row& whole, const std::vector<TimedLaunch>& launches) {
        int number = 0;
        for (const auto& [launch, time_us] : launches) {
            Row row{launch.problem, whole.schedule + "/" + std::to_string(++number) + ":" + launch.schedule, ""};
            row.input = launch.reads_image ? "image" : "buffer";
            row.time_us = time_us;
            row.error = whole.error;
            if (const auto problem = parse_problem(launch.problem); problem.ok()) count_work(*problem, row);
            rows_.push_back(row);
        }
    }

    Context context_;
    Workload workload_;
    Settings settings_;
    bool may_decline_;
    std::vector<Row> rows_;
    bool failed_ = false;
};

}  // namespace

int bench_command(const Request& request, const Settings& settings) {
    if (!(settings.seconds > 0 && settings.seconds <= 60))
        throw BadInput("--min-time: it must be over 0 and at most 60 seconds");
    const std::vector<Case> cases = read_cases(request);
    const std::map<size_t, ModelCase> models = load_models(request, cases);
    if (settings.unfused && !models.empty()) throw BadInput("--unfused: it is not for models; they take --no-rewrites");
    const Context context = open_context(request);
    const std::vector<std::vector<Options>> rows = rows_of(context, cases, request.options);
    Report report(context, settings, request.wants_all_schedules());
    for (size_t i = 0; i < cases.size(); ++i)
        cases[i].is_model ? report.add(models.at(i)) : report.add(cases[i], rows[i]);
    print_table(std::cout, report.rows(), context.device().name, measure_roofline(context), request.options.precision,
                settings.format);
    return report.failed() ? 1 : 0;
}

}  // namespace halops::bench
