#include "generators/post_ops.h"

namespace halops::generators {

using namespace Halide;

namespace {

// OpenCL's min and max swallow NaN, so each of these keeps it in the form that is fastest.
Expr at_least(const Expr& v, const Expr& lo) {
    return select(v < lo, lo, v);
}

Expr between(const Expr& v, const Expr& lo, const Expr& hi) {
    return select(is_nan(v), v, call("fmin", Float(32), {call("fmax", Float(32), {v, lo}), hi}));
}

Expr sigmoid(const Expr& v) {
    return 1.0F / (1.0F + exp(-v));
}

Expr builtin(const std::string& name, const Expr& v) {
    return call(name, Float(32), {v});
}

}  // namespace

Expr formula(PostOp::Kind kind, const Expr& v, const Expr& t, const Expr& a, const Expr& b) {
    using Kind = PostOp::Kind;
    switch (kind) {
        case Kind::identity: return v;
        case Kind::relu: return at_least(v, 0.0F);
        case Kind::relu6: return between(v, 0.0F, 6.0F);
        case Kind::clamp: return between(v, a, b);
        case Kind::leaky_relu: return select(v > 0.0F, v, a * v);
        case Kind::linear: return a * v + b;
        case Kind::abs: return abs(v);
        case Kind::square: return v * v;
        case Kind::sqrt: return sqrt(v);
        case Kind::sigmoid: return sigmoid(v);
        case Kind::tanh: return a * tanh(b * v);
        case Kind::softplus: return at_least(v, 0.0F) + builtin("log1p", exp(-abs(v)));
        case Kind::elu: return select(v >= 0.0F, v, a * builtin("expm1", v));
        case Kind::swish: return v * sigmoid(a * v);
        case Kind::gelu: return v * 0.5F * builtin("erfc", v * -0.70710678F);
        case Kind::hard_swish: return v * (between(v + 3.0F, 0.0F, 6.0F) * (1.0F / 6));
        case Kind::add: return v + t;
        case Kind::mul: return v * t;
        case Kind::prelu: return select(v > 0.0F, v, v * t);
        // Unlike the others, this could drop a NaN in `v`.
        case Kind::prelu_slope: return select(t > 0.0F && !is_nan(v), t, t * v);
    }
    return {};
}

// `formula` is printed once, as the function halops_post_op: inlined in every element it triples a kernel's text.
Expr ChainInputs::apply(Expr value, const std::array<Expr, kMaxPostOps>& operands) const {
    for (int i = 0; i < kMaxPostOps; ++i) {
        value = call("halops_post_op", Float(32), {value, operands[i], steps_[i].kind, steps_[i].a, steps_[i].b});
    }
    return value;
}

void PostOpInputs::set_type(DataType type) {
    type_ = type;
    for (OperandForms& operand : operands_) {
        operand.aligned.set_type(stored_type(type));
        operand.strided.set_type(stored_type(type));
    }
}

Expr PostOpInputs::apply(const Expr& value, const std::vector<Expr>& at, const Expr& inside) const {
    std::vector<Expr> t;
    t.reserve(operands_.size());
    for (const OperandForms& operand : operands_) {
        t.push_back(widen(type_, select(operand.is_aligned, read_if(operand.is_aligned && inside, operand.aligned, at),
                                        read_if(operand.is_strided && inside, operand.strided, at))));
    }
    std::array<Expr, kMaxPostOps> by_step;
    for (int i = 0; i < kMaxPostOps; ++i) by_step[i] = select(first_operand_step_ == i, t[0], t[1]);
    return chain_.apply(value, by_step);
}

std::vector<OutputImageParam> PostOpInputs::aligned_operands() const {
    return {ImageParam(operands_[0].aligned), ImageParam(operands_[1].aligned)};
}

std::vector<OutputImageParam> PostOpInputs::strided_operands() const {
    return {ImageParam(operands_[0].strided), ImageParam(operands_[1].strided)};
}

}  // namespace halops::generators
