// MobileNetV2's weights: from a safetensors file with timm's names, or seeded.
#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

namespace example {

struct LayerWeights {
    std::vector<double> weights;  // oihw
    std::vector<double> bias;
};

class Checkpoint {
public:
    // An empty path gives seeded weights.
    explicit Checkpoint(std::string path);

    // A layer of `outputs` sums of `terms` each. A batch norm, if named, is folded in; otherwise the layer has a bias.
    LayerWeights layer(const std::string& name, const std::string& batch_norm, size_t outputs, size_t terms);

private:
    const std::vector<float>& tensor(const std::string& name, size_t size) const;

    std::string path_;
    std::map<std::string, std::vector<float>> tensors_;
    std::mt19937 random_{1};
};

}  // namespace example
