// The cost model. A launch is bound by the instructions that its busiest compute unit issues, by the latency of one
// work item's chain of steps, or by memory. An implementation counts what one work item does; this turns the counts
// into named terms for each bound, and the profile's weights turn those into a time.
#pragma once

#include "halops/operator.h"
#include "runtime/aot/recording.h"
#include "runtime/selection/target.h"

namespace halops::detail {

struct Work {
    const char* family = "";             // Schedules of one family share their weights.
    std::vector<CostTerm> instructions;  // Of one work item, by kind.
    double steps = 1;                    // How many times in a row it waits for memory.
    double registers = 32;
    double bytes = 0;  // That the whole launch must move.
    bool stages_operands = false;
    // The values that an item must hold at once, however well it is compiled; infinite if it keeps some in memory.
    double least_registers = 0;
};

// Fills in the launch's family, terms and estimate.
void price(LaunchInfo& launch, const Work& work, const Recording& geometry, const Target& target);

// Back to back, even an empty launch takes so many microseconds.
double empty_launch_us(const Profile& profile);

}  // namespace halops::detail
