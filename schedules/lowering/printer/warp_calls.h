#pragma once

#include "schedules/lowering/passes.h"

namespace halops::lowering {

// Whether the kernel has matrix instructions. Fails the build if the lanes of a warp could part before one.
bool has_warp_calls(const Launch& launch);

}  // namespace halops::lowering
