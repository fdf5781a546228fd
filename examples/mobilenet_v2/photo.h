// The network's input.
#pragma once

#include <string>
#include <vector>

namespace example {

constexpr int kSide = 224;

// A batch in NHWC. The first image is the photo, if there is one; the rest are seeded noise.
std::vector<double> load_images(const std::string& photo, int batch);

}  // namespace example
