// A schedule of direct convolution may have a second form, for where the convolution is a plain matrix product.
#pragma once

#include "runtime/operators/convolution/filter.h"

namespace halops::detail {

// That form of the variant, with the bound tensors turned into rows of pixels; or else the variant itself.
const Variant& as_pointwise(const Target& target, const Filter& filter, const Variant& variant, Bindings& bindings);

}  // namespace halops::detail
