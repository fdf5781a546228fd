// What one benchmark row launches, checked against the CPU reference before it is timed.
#pragma once

#include <map>

#include "tools/trial.h"

namespace halops::bench {

// The problems of a row, in launch order: each after the first runs in place on the first one's output.
using Stages = std::vector<Problem>;

// A convolution without its post-ops, then the post-ops; empty if it has none, or is 8-bit.
Stages unfuse(const Problem& problem);

class Workload {
public:
    explicit Workload(Context context) : context_(std::move(context)) {}

    // Throws if a stage fails or is wrong. The options' schedule is the first stage's. Returns the largest error.
    double prepare(const Stages& stages, const Options& options);
    // Enqueues so many passes back to back, and waits for the last.
    void run(int64_t passes) const;

private:
    Context context_;
    std::map<std::string, tools::Trial> trials_;  // Kept while rows share a problem.
    std::vector<std::pair<Operator, RunArgs>> launches_;
};

}  // namespace halops::bench
