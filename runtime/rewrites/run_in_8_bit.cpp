// dequantize -> operator -> quantize   becomes   the operator, in 8-bit
//
// Convolutions are left alone: only whoever made the graph has their weights in 8-bit.
#include "runtime/rewrites/rewrites.h"

namespace halops::detail {
namespace {

bool only_converts(const Step* step) {
    return step != nullptr && step->chain() != nullptr && step->chain()->empty();
}

bool dequantizes(const Step* step) {
    return only_converts(step) && is_8_bit(step->ports[0].type) && is_float(step->result.type);
}

TensorDesc with_numbers(TensorDesc tensor, const TensorDesc& like) {
    tensor.type = like.type;
    tensor.quantization = like.quantization;
    return tensor;
}

// What the dequantizer reads, in the numbers of `wanted`.
Ref requantized(Editor& editor, const Step& dequantizer, const TensorDesc& wanted, const Step& reader) {
    if (have_same_numbers(dequantizer.ports[0], wanted)) return dequantizer.inputs[0];
    Step step;
    step.names = reader.names;
    step.inputs = dequantizer.inputs;
    // The tensor and both quantizations are those of legal steps.
    std::ignore = step.set(PostOpsDesc{dequantizer.ports[0], {}, {}, wanted.type, wanted.quantization});
    return editor.insert(std::move(step));
}

// A copy or a concatenation moves bits, so its inputs must first have the output's numbers.
bool move_in_8_bit(Editor& editor, Step& moving, const std::vector<const Step*>& sources, const TensorDesc& wanted) {
    if (!moving.concatenation) {
        Problem problem = moving.problem;
        set_port(problem, 0, with_numbers(moving.ports[0], wanted));
        if (!moving.set(problem).ok()) return false;
    }
    for (size_t i = 0; i < sources.size(); ++i)
        moving.inputs[i] = {requantized(editor, *sources[i], wanted, moving).reshaped(moving.inputs[i].shape)};
    return true;
}

bool compute_in_8_bit(Step& step, const std::vector<const Step*>& sources, const TensorDesc& wanted) {
    Problem problem = step.problem;
    std::optional<Quantization>* quantization = optional_output_quantization_in(problem);
    if (quantization == nullptr) return false;
    *quantization = wanted.quantization;
    if (auto* elementwise = std::get_if<PostOpsDesc>(&problem)) elementwise->output_type = wanted.type;
    for (size_t i = 0; i < sources.size(); ++i) {
        if (i > 0 && sources[i]->ports[0].type != wanted.type) return false;
        set_port(problem, i, with_numbers(step.ports[i], sources[i]->ports[0]));
        step.inputs[i] = sources[i]->inputs[0];
    }
    return step.set(problem).ok() && have_same_numbers(step.result, wanted);
}

}  // namespace

void run_in_8_bit(Editor& editor, Step& step) {
    if (!only_converts(&step) || !is_float(step.ports[0].type) || !is_8_bit(step.result.type)) return;
    if (const Step* source = editor.writer(step.inputs[0]); dequantizes(source))
        return editor.bypass(step, requantized(editor, *source, step.result, step));

    std::vector<const Step*> parts = {editor.only_writer(step.inputs[0])};
    if (parts[0] == nullptr) return;
    Step middle = *parts[0];
    // An activation may stand between an element-wise step and its quantization.
    const Step* before = editor.only_writer(middle.inputs[0]);
    if (middle.chain() != nullptr && middle.inputs.size() == 1 && before != nullptr && before->chain() != nullptr &&
        !dequantizes(before)) {
        PostOpsDesc both = *before->as<PostOpsDesc>();
        for (const PostOp& post_op : *middle.chain()) extend(both.post_ops, post_op);
        middle = *before;
        if (!is_float(before->result.type) || !middle.set(both).ok()) return;
        parts.insert(parts.begin(), before);
    }

    std::vector<const Step*> sources;
    for (const Ref& input : middle.inputs) {
        if (!dequantizes(sources.emplace_back(editor.writer(input)))) return;
    }
    const bool moves = middle.concatenation || middle.as<CopyDesc>() != nullptr;
    if (!(moves ? move_in_8_bit(editor, middle, sources, step.result) : compute_in_8_bit(middle, sources, step.result)))
        return;
    step.output.shape = middle.output.shape;
    editor.replace(step, std::move(middle), parts);
}

}  // namespace halops::detail
