#include "examples/mobilenet_v2/photo.h"

#include <stb_image.h>
#include <stb_image_resize.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <random>

#include "tools/failure.h"

namespace example {
namespace {

// As the network was trained: the short side goes to 256 by bicubic filtering, and the centre is cut out.
std::vector<uint8_t> centre_of(const std::string& path) {
    constexpr int kShortSide = 256;
    constexpr int kLongestRatio = 100;
    int width = 0;
    int height = 0;
    int channels = 0;
    const std::unique_ptr<uint8_t, void (*)(void*)> pixels(stbi_load(path.c_str(), &width, &height, &channels, 3),
                                                           stbi_image_free);
    if (!pixels) throw halops::tools::BadInput(path + ": cannot read it as a photo: " + stbi_failure_reason());
    const int64_t shorter = std::min(width, height);
    if (std::max(width, height) > kLongestRatio * shorter)
        throw halops::tools::BadInput(path + ": one side is over 100 times the other");

    const auto wide = static_cast<int>(int64_t{width} * kShortSide / shorter);
    const auto high = static_cast<int>(int64_t{height} * kShortSide / shorter);
    std::vector<uint8_t> resized(size_t{3} * wide * high);
    stbir_resize_uint8_generic(pixels.get(), width, height, 0, resized.data(), wide, high, 0, 3,
                               STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP, STBIR_FILTER_CATMULLROM,
                               STBIR_COLORSPACE_LINEAR, nullptr);
    std::vector<uint8_t> centre;
    for (int y = 0; y < kSide; ++y) {
        const auto row =
            resized.begin() + 3 * ((std::lrint((high - kSide) / 2.0) + y) * wide + std::lrint((wide - kSide) / 2.0));
        centre.insert(centre.end(), row, row + ptrdiff_t{3} * kSide);
    }
    return centre;
}

}  // namespace

std::vector<double> load_images(const std::string& photo, int batch) {
    std::vector<double> images(size_t{3} * kSide * kSide * batch);
    std::mt19937 random(2);
    std::normal_distribution<double> normal;
    std::generate(images.begin(), images.end(), [&] { return normal(random); });
    if (photo.empty()) return images;

    constexpr std::array kMean = {0.485, 0.456, 0.406};
    constexpr std::array kDeviation = {0.229, 0.224, 0.225};
    const std::vector<uint8_t> pixels = centre_of(photo);
    for (size_t i = 0; i < pixels.size(); ++i) images[i] = (pixels[i] / 255.0 - kMean[i % 3]) / kDeviation[i % 3];
    return images;
}

}  // namespace example
