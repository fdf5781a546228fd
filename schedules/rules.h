// Which parameters make sense together. A variant that broke these rules might still compile, and be wrong.
#pragma once

#include "schedules/parameters.h"

namespace halops::schedules {

enum class Family { depthwise, conv, separable, post_ops, fc_weights };

// Throws, with the rule that is broken.
void check_rules(Family family, const Parameters& parameters);

}  // namespace halops::schedules
