#pragma once

#include <string>

namespace halops::generators {

// The OpenCL C that every kernel starts with: prelude.cl, then the post-op formulas as one function.
std::string prelude();

}  // namespace halops::generators
