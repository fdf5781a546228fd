// depthwise convolution -> 1x1 convolution   becomes   a separable one, which chooses between one launch and two
#include "runtime/rewrites/rewrites.h"

namespace halops::detail {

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
    block.weights = weights_of_both(*writer, step);
    editor.replace(step, std::move(block), {writer});
}

}  // namespace halops::detail
