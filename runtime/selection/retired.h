// Schedules that a release had and this one has not. Options::schedule and tuning files both follow this table.
#pragma once

#include <array>

namespace halops::detail {

struct RetiredSchedule {
    const char* operator_name;
    const char* name;
    const char* successor;  // The nearest that takes every problem that the retired one took.
};

// A name counts as retired only for the types and layouts that no longer have it.
constexpr std::array kRetiredSchedules = {
    RetiredSchedule{"depthwise", "5x5_7x1x4", "5x5_4x4x2"},
};

}  // namespace halops::detail
