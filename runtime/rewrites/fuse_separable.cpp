// depthwise convolution -> 1x1 convolution   becomes   a separable one, which chooses between one launch and two
#include "runtime/rewrites/rewrites.h"

namespace halops::detail {
namespace {

bool is_pointwise(const Conv2dDesc& desc) {
    const Padding& pad = desc.padding;
    return desc.kernel.h * desc.kernel.w * desc.stride.h * desc.stride.w * desc.groups == 1 &&
           (pad.is_same || (pad.top | pad.bottom | pad.left | pad.right) == 0);
}

}  // namespace

void fuse_separable(Editor& editor, Step& step) {
    const Step* writer = editor.only_writer(step.inputs[0]);
    const auto* first = writer != nullptr ? writer->as<DepthwiseConv2dDesc>() : nullptr;
    const auto* second = step.as<Conv2dDesc>();
    if (first == nullptr || second == nullptr || !is_pointwise(*second) ||
        second->input.shape != writer->result.shape || first->weight_order != second->weight_order)
        return;

    SeparableConv2dDesc desc{*first, second->out_channels, first->multiplier, first->post_ops};
    desc.post_ops = second->post_ops;
    desc.has_bias = first->has_bias || second->has_bias;
    Step block;
    if (!block.set(desc).ok()) return;
    block.inputs = step.inputs;
    block.inputs[0] = writer->inputs[0];
    for (const Step* stage : {writer, static_cast<const Step*>(&step)}) {
        block.weights.insert(block.weights.end(), stage->weights.begin(), stage->weights.end());
        const int64_t channels = stage->result.shape.c;
        if (desc.has_bias && stage->weights.size() == 1)
            block.weights.push_back(Graph::constant({channels}, std::vector<float>(channels)));
    }
    editor.replace(step, std::move(block), {writer});
}

}  // namespace halops::detail
