// x * gate(x)   becomes   one post-op, and whatever scale is left over
#include <cmath>

#include "runtime/rewrites/rewrites.h"

namespace halops::detail {
namespace {

// A value as post-ops on an earlier one.
struct Mapped {
    Ref source;
    std::vector<PostOp> chain;
    std::vector<const Step*> steps;
};

Mapped trace_back(const Editor& editor, const Ref& value) {
    Mapped mapped{value, {}, {}};
    while (mapped.steps.size() <= kMaxPostOps) {
        const Step* step = editor.only_writer(mapped.source);
        if (step == nullptr || step->chain() == nullptr || step->inputs.size() > 1 || !is_float(step->ports[0].type))
            break;
        mapped.steps.insert(mapped.steps.begin(), step);
        mapped.source = step->inputs[0];
    }
    for (const Step* step : mapped.steps) {
        for (const PostOp& post_op : *step->chain()) extend(mapped.chain, post_op);
    }
    return mapped;
}

// Takes a last step that only scales off the chain.
float take_scale(std::vector<PostOp>& chain) {
    if (chain.empty() || chain.back().kind() != PostOp::Kind::linear) return 1;
    const float scale = chain.back().parameter(0), shift = chain.back().parameter(1);
    if (scale == 0) return 1;
    chain.pop_back();
    if (shift != 0) chain.push_back(PostOp::linear(1, shift / scale));
    return scale;
}

struct Gate {
    std::vector<PostOp> chain;
    PostOp activation;
    float scale = 1;  // Of x times the chain, over the activation.
};

// A constant in a model is as near as its type allows.
std::optional<Gate> find_gate(const std::vector<PostOp>& chain, float tolerance) {
    const float steepness = chain.empty() ? 1 : chain[0].parameter(0);
    const std::vector<Gate> gates = {
        {{PostOp::sigmoid()}, PostOp::swish()},
        {{PostOp::linear(steepness, 0), PostOp::sigmoid()}, PostOp::swish(steepness)},
        {{PostOp::hard_sigmoid(1.0F / 6, 0.5F)}, PostOp::hard_swish()},
        {{PostOp::linear(1, 3), PostOp::relu6()}, PostOp::hard_swish(), 6},
        {{PostOp::linear(std::sqrt(0.5F), 0), PostOp::erf(), PostOp::linear(1, 1)}, PostOp::gelu(), 2},
        {{PostOp::softplus(), PostOp::tanh()}, PostOp::mish()}};
    const auto are_alike = [&](const PostOp& a, const PostOp& b) {
        const auto is_near = [&](int i) {
            return std::abs(a.parameter(i) - b.parameter(i)) <= tolerance * std::abs(b.parameter(i));
        };
        return a.kind() == b.kind() && is_near(0) && is_near(1);
    };
    for (const Gate& gate : gates) {
        if (std::equal(chain.begin(), chain.end(), gate.chain.begin(), gate.chain.end(), are_alike)) return gate;
    }
    return std::nullopt;
}

}  // namespace

void recognize_activations(Editor& editor, Step& step) {
    const std::vector<PostOp>* chain = step.chain();
    if (chain == nullptr || chain->size() != 1 || chain->front().kind() != PostOp::Kind::mul ||
        !is_float(step.result.type) || !is_float(step.ports[0].type) || step.ports[0].shape != step.ports[1].shape)
        return;
    Mapped value = trace_back(editor, step.inputs[0]), gated = trace_back(editor, step.inputs[1]);
    float scale = take_scale(value.chain) * take_scale(gated.chain);
    if (gated.chain.empty()) std::swap(value, gated);
    const auto gate = find_gate(gated.chain, step.result.type == DataType::f16 ? 1e-3F : 1e-6F);
    if (!gate || !value.chain.empty() || !value.source.is(gated.source)) return;

    PostOpsDesc desc{step.ports[0], {}, {gate->activation}, step.result.type};
    desc.input.type = value.source.type;
    scale *= gate->scale;
    extend(desc.post_ops, PostOp::linear(scale, 0));
    Step whole;
    whole.inputs = {value.source};
    value.steps.insert(value.steps.end(), gated.steps.begin(), gated.steps.end());
    if (whole.set(desc).ok()) editor.replace(step, std::move(whole), value.steps);
}

}  // namespace halops::detail
