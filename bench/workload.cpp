#include "bench/workload.h"

#include "tools/failure.h"

namespace halops::bench {

using tools::require;

Stages unfuse(const Problem& problem) {
    Problem bare = problem;
    ConvolutionDesc* desc = std::get_if<Conv2dDesc>(&bare);
    if (desc == nullptr) desc = std::get_if<DepthwiseConv2dDesc>(&bare);
    if (desc == nullptr) desc = std::get_if<SeparableConv2dDesc>(&bare);
    if (desc == nullptr || desc->post_ops.empty() || size_of(desc->input.type) == 1) return {};
    const PostOpsDesc chain{require(signature(problem)).output, {}, std::exchange(desc->post_ops, {})};
    return {bare, chain};
}

double Workload::prepare(const Stages& stages, const Options& options) {
    launches_.clear();
    if (trials_.count(to_string(stages[0])) == 0) trials_.clear();
    double error = 0;
    for (const Problem& stage : stages) {
        const std::string key = to_string(stage);
        if (trials_.count(key) == 0) trials_.try_emplace(key, context_, stage, tools::random_sample(stage, 1));
        tools::Trial& trial = trials_.at(key);
        const Operator layer =
            trial.create(launches_.empty() ? options : Options{"", WeightStorage::automatic, options.specialize});
        const tools::Verdict verdict = trial.check(layer);
        if (!verdict.failure.empty()) throw std::runtime_error(verdict.failure);
        error = std::max(error, verdict.error);

        RunArgs arguments = trial.arguments();
        if (!launches_.empty()) arguments.input = arguments.output = launches_[0].second.output;
        launches_.emplace_back(layer, arguments);
    }
    return error;
}

void Workload::run(int64_t passes) const {
    for (int64_t pass = 0; pass < passes; ++pass) {
        for (const auto& [layer, arguments] : launches_) require(layer.run(context_.queue(), arguments));
    }
    if (clFinish(context_.queue()) != CL_SUCCESS) throw std::runtime_error("the device failed");
}

}  // namespace halops::bench
