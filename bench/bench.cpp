#include "bench/bench.h"

#include <benchmark/benchmark.h>

#include <iostream>

#include "bench/table.h"
#include "bench/workload.h"
#include "tools/failure.h"

namespace halops::bench {
namespace {

using namespace tools;

constexpr int kRepetitions = 3;

Row describe(const Context& context, const Case& problem, const Options& options) {
    const Selection selection = require(explain(context, problem.problem, options));
    Row row{problem.text, selection.schedule, to_string(selection.storage)};
    row.is_default =
        row.schedule ==
        require(explain(context, problem.problem, {"", WeightStorage::automatic, options.specialize})).schedule;

    const Signature arrays = require(signature(problem.problem));
    const auto add = [&](int64_t elements, DataType type) {
        row.bytes += static_cast<double>(elements * size_of(type));
    };
    for (const TensorDesc& tensor : {arrays.input, arrays.output}) add(tensor.elements(), tensor.type);
    for (const TensorDesc& operand : arrays.operands) add(operand.elements(), operand.type);
    const int64_t pixels = arrays.output.elements() / arrays.output.shape.c;
    for (const WeightSignature& array : arrays.weights) {
        add(elements_of(array), array.type);
        if (array.shape.size() > 1)
            row.flops += 2 * static_cast<double>(pixels) * static_cast<double>(elements_of(array));
    }
    return row;
}

// Registers the rows, and collects their times.
class Session : public benchmark::BenchmarkReporter {
public:
    Session(const halops::Context& context, double seconds) : workload_(context), seconds_(seconds) {}

    void add(const Row& row, const Stages& stages, const Options& options) {
        const auto time = [this, stages, options, index = rows_.size()](benchmark::State& state) {
            // Google Benchmark calls this many times for each row.
            if (std::exchange(prepared_row_, index) != index) is_right_ = prepare(rows_[index], stages, options);
            if (!is_right_) return state.SkipWithError("failed");
            while (state.KeepRunningBatch(state.max_iterations)) workload_.run(state.max_iterations);
        };
        rows_.push_back(row);
        benchmark::RegisterBenchmark((row.problem + "/" + row.schedule).c_str(), time)
            ->UseRealTime()
            ->Unit(benchmark::kMicrosecond)
            ->MinTime(seconds_)
            ->Repetitions(kRepetitions);
    }

    const std::vector<Row>& rows() const { return rows_; }
    bool failed() const { return failed_; }

private:
    bool prepare(Row& row, const Stages& stages, const Options& options) {
        try {
            row.error = workload_.prepare(stages, options);
            return true;
        } catch (const std::runtime_error& error) {
            std::cerr << "FAIL  " << row.problem << "  [" << row.schedule << "]  " << error.what() << "\n";
            failed_ = true;
            return false;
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

    Workload workload_;
    double seconds_;
    std::vector<Row> rows_;
    std::optional<size_t> prepared_row_;
    bool is_right_ = false;
    bool failed_ = false;
};

}  // namespace

int bench_command(const Request& request, const Settings& settings) {
    if (!(settings.seconds > 0 && settings.seconds <= 60))
        throw BadInput("--min-time: it must be over 0 and at most 60 seconds");
    const std::vector<Case> cases = read_cases(request);
    const Context context = open_context(request);
    Session session(context, settings.seconds);
    for (const Case& problem : cases) {
        for (Options options : rows_of(context, problem, request.options)) {
            Row row = describe(context, problem, options);
            options.schedule = row.schedule;
            session.add(row, {problem.problem}, options);
            if (const Stages stages = unfuse(problem.problem); settings.unfused && !stages.empty()) {
                row.schedule += "+post_ops";
                row.is_default = false;
                session.add(row, stages, options);
            }
        }
    }
    benchmark::RunSpecifiedBenchmarks(&session);
    print_table(std::cout, session.rows(), context.device().name, measure_roofline(context), settings.format);
    return session.failed() ? 1 : 0;
}

}  // namespace halops::bench
