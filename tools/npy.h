// NumPy files, checked against what the problem needs before any data is read.
#pragma once

#include <string>

#include "tools/host_array.h"

namespace halops::tools {

// Takes either byte order, and C or Fortran order. The result is in C order.
HostArray read_npy(const std::string& path, DataType type, const std::vector<int64_t>& shape);

// The file appears whole or not at all.
void write_npy(const std::string& path, const HostArray& array, const std::vector<int64_t>& shape);

}  // namespace halops::tools
