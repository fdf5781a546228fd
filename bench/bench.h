// The benchmarks: one Google Benchmark row per problem and schedule.
#pragma once

#include "tools/cases.h"

namespace halops::bench {

struct Settings {
    std::string format = "table";
    double seconds = 0.05;
    bool unfused = false;  // After each convolution with post-ops, a row that runs them as a second launch.
};

int bench_command(const tools::Request& request, const Settings& settings);

}  // namespace halops::bench
