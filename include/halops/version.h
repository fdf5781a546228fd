// The library's version. The CMake package and the pkg-config file take theirs from here.
#pragma once

#include "halops/status.h"

#define HALOPS_VERSION_MAJOR 1
#define HALOPS_VERSION_MINOR 1
#define HALOPS_VERSION_PATCH 0
#define HALOPS_VERSION "1.1.0"

namespace halops {

/// The version of the library that is loaded, in the form of `HALOPS_VERSION`.
HALOPS_API const char* version();

}  // namespace halops
