#include "bench/bench.h"

#include <benchmark/benchmark.h>

#include <iostream>
#include <numeric>

#include "bench/table.h"
#include "tools/failure.h"
#include "tools/trial.h"

namespace halops::bench {
namespace {

using namespace tools;

constexpr int kRepetitions = 3;

Row describe(const Context& context, const Case& problem, const Options& options) {
    const Selection selection = require(explain(context, problem.problem, options));
    Row row{problem.text, selection.schedule, to_string(selection.storage)};
    row.is_default = row.schedule == require(explain(context, problem.problem)).schedule;

    const Signature arrays = require(signature(problem.problem));
    const double weights =
        arrays.weight_shape.empty()
            ? 0
            : std::accumulate(arrays.weight_shape.begin(), arrays.weight_shape.end(), 1.0, std::multiplies<>());
    const auto outputs = static_cast<double>(arrays.output.elements());
    double elements = static_cast<double>(arrays.input.elements() + arrays.bias_length) + outputs + weights;
    for (const TensorDesc& operand : arrays.operands) elements += static_cast<double>(operand.elements());
    row.bytes = elements * static_cast<double>(size_of(arrays.input.type));
    row.flops = 2 * outputs * weights / static_cast<double>(arrays.output.shape.c);
    return row;
}

// Google Benchmark calls a row's function many times. Only the current problem's data and operator are kept.
class Session : public benchmark::BenchmarkReporter {
public:
    explicit Session(halops::Context context) : context_(std::move(context)) {}

    void add(const Case& problem, const Options& options, double seconds) {
        const size_t index = rows_.size();
        rows_.push_back(describe(context_, problem, options));
        const auto time = [this, &problem, options, index](benchmark::State& state) {
            measure(state, problem, options, index);
        };
        // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the registry owns it
        benchmark::RegisterBenchmark((problem.text + "/" + rows_[index].schedule).c_str(), time)
            ->UseRealTime()
            ->Unit(benchmark::kMicrosecond)
            ->MinTime(seconds)
            ->Repetitions(kRepetitions);
    }

    const std::vector<Row>& rows() const { return rows_; }
    bool failed() const { return failed_; }

private:
    void measure(benchmark::State& state, const Case& problem, const Options& options, size_t index) {
        if (index != prepared_row_) prepare(problem, options, index);
        if (!layer_) return state.SkipWithError("failed");
        // Launches go back to back, and the clock stops when the last has finished.
        while (state.KeepRunningBatch(state.max_iterations)) {
            for (benchmark::IterationCount i = 0; i < state.max_iterations; ++i)
                require(layer_->run(context_.queue(), trial_->arguments()));
            if (clFinish(context_.queue()) != CL_SUCCESS)
                throw std::runtime_error(problem.text + ": the device failed");
        }
    }

    void prepare(const Case& problem, const Options& options, size_t index) {
        prepared_row_ = index;
        layer_.reset();
        try {
            if (&problem != prepared_problem_)
                trial_.emplace(context_, problem.problem, random_sample(problem.problem, 1));
            prepared_problem_ = &problem;
            const Operator layer = trial_->create(options);
            const Verdict verdict = trial_->check(layer);
            rows_[index].schedule = layer.selection().schedule;
            rows_[index].error = verdict.error;
            if (!verdict.failure.empty()) throw std::runtime_error(verdict.failure);
            layer_ = layer;
        } catch (const std::runtime_error& error) {
            std::cerr << "FAIL  " << problem.text << "  [" << rows_[index].schedule << "]  " << error.what() << "\n";
            failed_ = true;
        }
    }

    bool ReportContext(const BenchmarkReporter::Context& /*machine*/) override { return true; }

    void ReportRuns(const std::vector<Run>& runs) override {
        for (const Run& run : runs) {
            if (run.run_type != Run::RT_Iteration || run.iterations == 0) continue;
            double& best = rows_[run.family_index].time_us;
            best = best > 0 ? std::min(best, run.GetAdjustedRealTime()) : run.GetAdjustedRealTime();
        }
    }

    halops::Context context_;
    std::vector<Row> rows_;
    const Case* prepared_problem_ = nullptr;
    std::optional<size_t> prepared_row_;
    std::optional<Trial> trial_;
    std::optional<Operator> layer_;
    bool failed_ = false;
};

}  // namespace

int bench_command(const Request& request, const Settings& settings) {
    if (!(settings.seconds > 0 && settings.seconds <= 60))
        throw BadInput("--min-time: it must be over 0 and at most 60 seconds");
    const std::vector<Case> cases = read_cases(request);
    const Context context = open_context(request);
    Session session(context);
    for (const Case& problem : cases) {
        for (const Options& options : rows_of(context, problem, request.options))
            session.add(problem, options, settings.seconds);
    }
    benchmark::RunSpecifiedBenchmarks(&session);
    print_table(std::cout, session.rows(), context.device().name, settings.format);
    return session.failed() ? 1 : 0;
}

}  // namespace halops::bench
