#pragma once

#include "runtime/operators/convolution/filter.h"

namespace halops::detail {

// Plans a direct convolution with a variant whose tile says `patch`.
Status plan_patches(Planner& planner, const Variant& variant);

}  // namespace halops::detail
