// `halops bench`: a checked and timed row for each problem and schedule.
#pragma once

#include "tools/cases.h"

namespace halops::bench {

struct Settings {
    std::string format = "table";
    double seconds = 0.05;
    bool unfused = false;      // After each operator with post-ops, a row that runs them as a second launch.
    bool profile = false;      // After each row, one for each of its launches.
    bool skips_check = false;  // The reference can take minutes on a large problem.
};

int bench_command(const tools::Request& request, const Settings& settings);

}  // namespace halops::bench
