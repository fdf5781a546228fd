// A block is several layers that one operator runs. Passes make blocks of nodes that are laid out.
#pragma once

#include "runtime/ir/calls.h"
#include "runtime/ir/graph.h"
#include "runtime/ir/operations/convolution.h"

namespace halops::ir {

// Its inputs are an image and then the arrays of its layers. It holds its operator's description, without the tensors.
template <class Desc>
class Block : public Operation {
public:
    explicit Block(Desc desc) : desc_(std::move(desc)) {}

    const Desc& desc() const { return desc_; }

    const char* name() const override { return "a block"; }
    Role role() const override { return Role::multiplies; }
    Values infer(const Values& inputs) const override {
        return {output_image(inputs[0], Layout::nhwc, with_input(nominal_image(inputs[0], Layout::nhwc)))};
    }
    Call call(const Node& node) const override {
        Desc desc = with_input(input_of(node));
        desc.output_view = tensor_of(node.outputs[0]).view;
        return call_of(node, Layout::nhwc, desc, {node.inputs[0]}, {node.inputs.begin() + 1, node.inputs.end()});
    }

private:
    Desc with_input(const TensorDesc& input) const {
        Desc desc = desc_;
        desc.input = input;
        return desc;
    }

    Desc desc_;
};

// The node's tail as post-ops. Returns nothing unless it is a chain without operands.
std::optional<std::vector<PostOp>> activations_of(const Node& layer);

// A convolution's weights, and its bias if it has one.
struct BlockLayer {
    Values arrays;
    int64_t out_channels;
};
using BlockLayers = std::vector<BlockLayer>;

// A block has one order for all its weights, so those in any other are put in it. TensorFlow Lite's depthwise layers
// need that: they are HWIO, among others that are OHWI.
BlockLayers layers_of(const Nodes& convolutions, WeightOrder order);
bool has_bias(const BlockLayers& layers);
// The image, and then the weights and the bias of each layer. If only some have a bias, the others' is zeros.
Values block_inputs(const Value& image, const BlockLayers& layers);

}  // namespace halops::ir
