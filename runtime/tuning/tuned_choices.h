// From a tuning file to the choices that selection follows.
#pragma once

#include "runtime/selection/target.h"

namespace halops::detail {

// Fills the target's table of tuned schedules with the entries for `device`, and logs each one that it leaves out.
Status load_tuning(const ContextOptions& options, const DeviceInfo& device, Target& target);

}  // namespace halops::detail
