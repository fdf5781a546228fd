#include "examples/mobilenet_v2/network.h"

#include "examples/mobilenet_v2/photo.h"
#include "tools/failure.h"

namespace example {
namespace {

using namespace halops;

class Builder {
public:
    Builder(Checkpoint& checkpoint, const TensorDesc& input) : checkpoint_(checkpoint), tensor_(input) {}

    void conv(const std::string& name, const std::string& norm, int out, int kernel, int stride,
              std::vector<PostOp> post_ops) {
        const Conv2dDesc desc{window(kernel, stride, std::move(post_ops)), out};
        add(name, desc, checkpoint_.layer(name, norm, out, tensor_.shape.c * kernel * kernel));
    }

    // Expand, filter each channel, project; and add the block's input if the shape is unchanged.
    void block(const std::string& name, int expansion, int out, int stride) {
        const int channels = static_cast<int>(tensor_.shape.c) * expansion;
        if (stride == 1 && out == tensor_.shape.c) held_ = buffer_;
        int norms = 0;
        const auto next_norm = [&] { return name + ".bn" + std::to_string(++norms); };

        if (expansion > 1) conv(name + ".conv_pw", next_norm(), channels, 1, 1, {PostOp::relu6()});
        const LayerWeights filter = checkpoint_.layer(name + ".conv_dw", next_norm(), channels, 9);
        const LayerWeights project =
            checkpoint_.layer(name + (expansion > 1 ? ".conv_pwl" : ".conv_pw"), next_norm(), out, channels);
        const std::vector<PostOp> residual(held_ >= 0 ? 1 : 0, PostOp::add());
        add(name + ".separable", SeparableConv2dDesc{window(3, stride, residual), out, 1, {PostOp::relu6()}}, filter);
        layers_.back().arrays.pointwise_weights = {tensor_.type, project.weights};
        layers_.back().arrays.pointwise_bias = {tensor_.type, project.bias};
        layers_.back().residual = std::exchange(held_, -1);
    }

    void average_pool() {
        DepthwiseConv2dDesc desc{window(static_cast<int>(tensor_.shape.h), 1, {})};
        desc.padding = {};
        desc.has_bias = false;
        const int64_t area = tensor_.shape.h * tensor_.shape.w;
        add("pool", desc, {std::vector<double>(tensor_.shape.c * area, 1 / static_cast<double>(area)), {}});
    }

    std::vector<Layer> layers() && { return std::move(layers_); }

private:
    ConvolutionDesc window(int kernel, int stride, std::vector<PostOp> post_ops) const {
        ConvolutionDesc desc;
        desc.input = tensor_;
        desc.kernel = {kernel, kernel};
        desc.stride = {stride, stride};
        desc.padding = Padding::all(kernel / 2);
        desc.post_ops = std::move(post_ops);
        return desc;
    }

    void add(const std::string& name, const Problem& problem, const LayerWeights& weights) {
        Layer layer{name, problem, {}, buffer_};
        layer.arrays.weights = {tensor_.type, weights.weights};
        layer.arrays.bias = {tensor_.type, weights.bias};
        while (layer.output == buffer_ || layer.output == held_) ++layer.output;
        buffer_ = layer.output;
        tensor_ = tools::require(signature(problem)).output;
        layers_.push_back(std::move(layer));
    }

    Checkpoint& checkpoint_;
    TensorDesc tensor_;          // The last layer's output,
    int buffer_ = kActivations;  // where it is,
    int held_ = -1;              // and where a block's input waits.
    std::vector<Layer> layers_;
};

}  // namespace

std::vector<Layer> mobilenet_v2(Checkpoint& checkpoint, DataType type, int batch) {
    struct Stage {
        int expansion, out, blocks, stride;
    };
    const std::vector<Stage> stages = {{1, 16, 1, 1}, {6, 24, 2, 2},  {6, 32, 3, 2}, {6, 64, 4, 2},
                                       {6, 96, 3, 1}, {6, 160, 3, 2}, {6, 320, 1, 1}};

    Builder network(checkpoint, TensorDesc::nhwc(type, batch, kSide, kSide, 3));
    network.conv("conv_stem", "bn1", 32, 3, 2, {PostOp::relu6()});
    for (size_t s = 0; s < stages.size(); ++s) {
        for (int b = 0; b < stages[s].blocks; ++b) {
            network.block("blocks." + std::to_string(s) + "." + std::to_string(b), stages[s].expansion, stages[s].out,
                          b == 0 ? stages[s].stride : 1);
        }
    }
    network.conv("conv_head", "bn2", 1280, 1, 1, {PostOp::relu6()});
    network.average_pool();
    network.conv("classifier", "", kClasses, 1, 1, {});
    return std::move(network).layers();
}

}  // namespace example
