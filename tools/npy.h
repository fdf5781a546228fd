// NumPy files, checked against what the problem needs before any data is read.
#pragma once

#include <string>

#include "tools/host_array.h"

namespace halops::tools {

// Takes either byte order, and C or Fortran order. The result is in C order.
// With `takes_f32` it may be of that type instead.
HostArray read_npy(const std::string& path, DataType type, const std::vector<int64_t>& shape, bool takes_f32 = false);

// The file appears whole or not at all.
void write_npy(const std::string& path, const HostArray& array, const std::vector<int64_t>& shape);

}  // namespace halops::tools
