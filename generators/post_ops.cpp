#include "generators/post_ops.h"

#include "generators/numbers.h"
#include "halops/post_op.h"

namespace halops::generators {

using namespace Halide;

namespace {

// One step, on the running value `v`, the operand `t` and the step's two numbers. Undefined past the last kind.
Expr formula(PostOp::Kind kind, const Expr& v, const Expr& t, const Expr& a, const Expr& b) {
    using Kind = PostOp::Kind;
    const auto builtin = [&](const char* name, const std::vector<Expr>& of) { return call(name, v.type(), of); };
    const auto number = [&](float value) { return cast(v.type(), value); };
    const auto sigmoid = [&](const Expr& x) { return 1.0F / (1.0F + builtin("exp2", {x * -1.44269504F})); };
    // OpenCL's min and max swallow NaN, so each of these keeps it in the form that is fastest.
    const auto at_least = [](const Expr& x, const Expr& lo) { return select(x < lo, lo, x); };
    const auto between = [&](const Expr& x, const Expr& lo, const Expr& hi) {
        return select(x != x, x, builtin("fmin", {builtin("fmax", {x, lo}), hi}));  // NOLINT(misc-redundant-expression)
    };
    const auto softplus = [&] {
        return at_least(v, number(0)) + builtin("log1p", {builtin("exp", {-1.0F * builtin("fabs", {v})})});
    };
    // The normal distribution's function. Its tail is 2 to a polynomial, off by at most 2e-7, which needs none of
    // `erfc`'s branches.
    const auto normal = [&] {
        const Expr distance = builtin("fmin", {builtin("fabs", {v}), number(15)});
        Expr exponent = number(2.38614793e-05F);
        for (const float term : {-0.000689340115F, 0.00782349985F, -0.0530276597F, -0.459041536F, -1.15112185F, -1.0F})
            exponent = exponent * distance + term;
        const Expr tail = builtin("exp2", {exponent});
        return select(v > 0.0F, 1.0F - tail, tail);
    };
    const auto power = [&](const Expr& exponent) {
        return select(v != v, v, builtin("pow", {v, exponent}));
    };  // NOLINT(misc-redundant-expression)
    switch (kind) {
        case Kind::identity: return v;
        case Kind::relu: return at_least(v, number(0));
        case Kind::relu6: return between(v, number(0), number(6));
        case Kind::clamp: return between(v, a, b);
        case Kind::leaky_relu: return select(v > 0.0F, v, a * v);
        case Kind::linear: return a * v + b;
        case Kind::abs: return builtin("fabs", {v});
        case Kind::square: return v * v;
        case Kind::sqrt: return builtin("sqrt", {v});
        case Kind::sigmoid: return sigmoid(v);
        case Kind::tanh: return a * builtin("tanh", {b * v});
        case Kind::softplus: return softplus();
        case Kind::elu: return select(v >= 0.0F, v, a * builtin("expm1", {v}));
        case Kind::swish: return v * sigmoid(a * v);
        case Kind::gelu: return v * normal();
        case Kind::hard_swish: return v * (between(v + 3.0F, number(0), number(6)) * (1.0F / 6));
        case Kind::add: return v + t;
        case Kind::mul: return v * t;
        case Kind::prelu: return select(v > 0.0F, v, v * t);
        // Unlike the others, this could drop a NaN in `v`.
        case Kind::prelu_slope: return select(t > 0.0F && v == v, t, t * v);  // NOLINT(misc-redundant-expression)
        case Kind::sub: return v - t;
        case Kind::rsub: return t - v;
        case Kind::div: return v / t;
        case Kind::rdiv: return t / v;
        case Kind::min: return select(t < v || t != t, t, v);  // NOLINT(misc-redundant-expression)
        case Kind::max: return select(t > v || t != t, t, v);  // NOLINT(misc-redundant-expression)
        case Kind::hard_sigmoid: return between(a * v + b, number(0), number(1));
        case Kind::mish: return v * builtin("tanh", {softplus()});
        // (1 + tanh x) / 2 is sigmoid(2 x), which keeps its accuracy below zero.
        case Kind::gelu_tanh: return v * sigmoid(v * (1.5957691F + 0.071354816F * v * v));
        case Kind::exp: return builtin("exp", {v});
        case Kind::log: return builtin("log", {v});
        case Kind::erf: return builtin("erf", {v});
        case Kind::reciprocal: return 1.0F / v;
        case Kind::pow: return power(a);
        case Kind::pow_operand: return power(t);
    }
    return {};
}

// Every formula at every place in the chain, each on the condition that the layer has it there.
lowering::Function chain_function(const std::string& name, int lanes) {
    const Type type = Float(32, lanes);
    const Expr v = lowering::parameter("v", type);
    const Expr first = lowering::parameter(name + "_first", type), second = lowering::parameter(name + "_second", type);
    lowering::Function function{{v, first, second}, {}};
    for (int place = 0; place < kMaxPostOps; ++place) {
        const std::string step = name + "_" + std::to_string(place);
        const Expr t = select(Kernel::scalar("fixed_" + name + "_first_operand") == place, first, second);
        const auto number = [&](const char* which) { return cast(type, Kernel::scalar(step + which, Float(32))); };
        for (int kind = 1;; ++kind) {
            const Expr value = formula(static_cast<PostOp::Kind>(kind), v, t, number("_a"), number("_b"));
            if (!value.defined()) break;
            function.steps.push_back({Kernel::scalar("fixed_" + step) == kind, value});
        }
    }
    return function;
}

Expr apply_chain(Kernel& kernel, const std::string& name, const std::vector<Expr>& arguments) {
    kernel.functions[name + "_chain"] = [name](int lanes) { return chain_function(name, lanes); };
    return call(name + "_chain", Float(32), arguments);
}

}  // namespace

Expr apply_activations(Kernel& kernel, const std::string& name, const Expr& value) {
    return apply_chain(kernel, name, {value, 0.0F, 0.0F});
}

Expr apply_post_ops(Kernel& kernel, const Expr& value, const std::function<Expr(const char*)>& operand) {
    return apply_chain(kernel, "post", {value, operand("first_operand"), operand("second_operand")});
}

// An operand has the output's extents, and a stride of zero where it is broadcast.
Expr apply_post_ops(Kernel& kernel, const Parameters& parameters, const Tensor& output, const Expr& value,
                    const Tensor::At& at, const Expr& inside) {
    return apply_post_ops(kernel, value, [&](const char* name) {
        const Expr stored = read_in_any_view(kernel, name, stored_type(parameters.type), output.lanes(),
                                             [&](const Tensor& operand) { return operand.read_if(inside, at); });
        return to_number(parameters.type, name, stored);
    });
}

}  // namespace halops::generators
