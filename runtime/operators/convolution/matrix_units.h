// What direct convolution needs to run on matrix units, and what that costs.
#pragma once

#include "runtime/operators/convolution/filter.h"

namespace halops::detail {

// Plans the launch of a variant with `Tile::matrix`, whose ports and window are bound.
Status plan_on_matrix_units(Planner& planner, const Filter& filter, const Variant& variant, Bindings& bindings);

}  // namespace halops::detail
