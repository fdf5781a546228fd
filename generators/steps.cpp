// The formula of each step of contract/steps.h. They are printed once, as functions of scalars, into a table that the
// runtime takes them from. So the length and the shape of an expression cost nothing when halops is built.
#include "contract/steps.h"

#include "generators/storage_types.h"
#include "schedules/elementwise.h"

namespace halops::generators {
namespace {

using namespace Halide;
using contract::StepForm;
using contract::StepKind;

Expr builtin(const char* name, const std::vector<Expr>& arguments) {
    return call(name, Float(32), arguments);
}

Expr truth(const Expr& test) {
    return select(test, 1.0F, 0.0F);
}

// NOLINTBEGIN(misc-redundant-expression): `x != x` tests for NaN.

// OpenCL's min and max swallow NaN, so each of these two keeps it in the form that is fastest. A GPU with matrix units
// has instructions that keep it.
Expr on_matrix_units_else(const Expr& own, const Expr& portable) {
    return select(flag("matrix"), own, portable);
}

Expr at_least_zero(const Expr& x) {
    return on_matrix_units_else(builtin("max_or_nan", {x, 0.0F}), select(x < 0.0F, 0.0F, x));
}

Expr clamped(const Expr& x, const Expr& low, const Expr& high) {
    return on_matrix_units_else(builtin("min_or_nan", {builtin("max_or_nan", {x, low}), high}),
                                select(x != x, x, builtin("fmin", {builtin("fmax", {x, low}), high})));
}

Expr sigmoid(const Expr& x) {
    return builtin("reciprocal_or_zero", {1.0F + builtin("exp2_or_zero", {x * -1.44269504F})});
}

Expr softplus(const Expr& x) {
    return at_least_zero(x) + builtin("log1p", {builtin("exp", {-1.0F * builtin("fabs", {x})})});
}

// The normal distribution's function. Its tail is 2 to a polynomial, off by at most 2e-7, which needs none of `erfc`'s
// branches.
Expr normal_distribution(const Expr& x) {
    const Expr distance = builtin("fmin", {builtin("fabs", {x}), 15.0F});
    Expr exponent = 2.38614793e-05F;
    for (const float term : {-0.000689340115F, 0.00782349985F, -0.0530276597F, -0.459041536F, -1.15112185F, -1.0F})
        exponent = exponent * distance + term;
    const Expr tail = builtin("exp2_or_zero", {exponent});
    return select(x > 0.0F, 1.0F - tail, tail);
}

// A whole power of a whole number is whole, but OpenCL's may be off by 16 units in the last place.
Expr real_power(const Expr& x, const Expr& exponent) {
    const auto is_whole = [](const Expr& value) { return builtin("rint", {value}) == value; };
    const Expr result = builtin("pow", {x, exponent});
    return select(x != x, x, is_whole(x) && is_whole(exponent) && exponent >= 0.0F, builtin("rint", {result}), result);
}

// Turns a remainder with the dividend's sign into one with the divisor's.
Expr with_sign_of(const Expr& divisor, const Expr& rest) {
    return select(rest != 0 && (rest < 0) != (divisor < 0), rest + divisor, rest);
}

// The arguments are x, y and z, and the numbers a, b and c.
struct Parts {
    Expr x, y, z, a, b, c;
};

Expr real_formula(StepKind kind, const Parts& parts) {
    const auto& [x, y, z, a, b, c] = parts;
    switch (kind) {
        case StepKind::relu: return at_least_zero(x);
        case StepKind::relu6: return clamped(x, 0.0F, 6.0F);
        case StepKind::clamp: return clamped(x, a, b);
        case StepKind::leaky_relu: return select(x > 0.0F, x, rounded_product(a, x));
        case StepKind::linear: return rounded_product(a, x) + b;
        case StepKind::square: return rounded_product(x, x);
        case StepKind::sqrt: return rounded_root(x);
        case StepKind::sigmoid: return sigmoid(x);
        case StepKind::tanh: return rounded_product(a, builtin("tanh", {b * x}));
        case StepKind::softplus: return softplus(x);
        case StepKind::elu: return select(x >= 0.0F, x, rounded_product(a, builtin("expm1", {x})));
        case StepKind::swish: return rounded_product(x, sigmoid(a * x));
        case StepKind::gelu: return rounded_product(x, normal_distribution(x));
        // (1 + tanh x) / 2 is sigmoid(2 x), which keeps its accuracy below zero.
        case StepKind::gelu_tanh: return rounded_product(x, sigmoid(x * (1.5957691F + 0.071354816F * x * x)));
        case StepKind::hard_swish: return rounded_product(x, clamped(x + 3.0F, 0.0F, 6.0F) * (1.0F / 6));
        case StepKind::hard_sigmoid: return clamped(rounded_product(a, x) + b, 0.0F, 1.0F);
        case StepKind::mish: return rounded_product(x, builtin("tanh", {softplus(x)}));
        case StepKind::reciprocal: return rounded_quotient(1.0F, x);
        case StepKind::pow_by: return real_power(x, a);
        case StepKind::div_by: return rounded_quotient(x, a);
        case StepKind::round: return builtin("rint", {x});
        case StepKind::round_f16: return widen(DataType::f16, narrow(DataType::f16, x));
        case StepKind::quantize: return as_written(offset_steps(x, a, b, c) - kFloatOffset);
        // Without the second test, this could drop a NaN in x.
        case StepKind::prelu_slope: return select(y > 0.0F && x == x, y, rounded_product(y, x));
        case StepKind::logical_not: return truth(x == 0.0F);
        case StepKind::logical_and: return truth(x != 0.0F && y != 0.0F);
        case StepKind::logical_or: return truth(x != 0.0F || y != 0.0F);
        case StepKind::logical_xor: return truth((x != 0.0F) != (y != 0.0F));
        case StepKind::abs: return builtin("fabs", {x});
        case StepKind::add: return x + y;
        case StepKind::sub: return x - y;
        case StepKind::mul: return rounded_product(x, y);
        case StepKind::div: return rounded_quotient(x, y);
        case StepKind::pow: return real_power(x, y);
        case StepKind::min: return select(y < x || y != y, y, x);
        case StepKind::max: return select(y > x || y != y, y, x);
        case StepKind::mod: return with_sign_of(y, builtin("fmod", {x, y}));
        case StepKind::fmod: return builtin("fmod", {x, y});
        case StepKind::prelu: return select(x > 0.0F, x, rounded_product(x, y));
        // OpenCL has the rest under their own names: exp, erf, floor, sin and so on.
        default: return builtin(contract::form_of(kind).name, {x});
    }
}

// NOLINTEND(misc-redundant-expression)

// Signed overflow is undefined in OpenCL C, so whatever can overflow is done on these.
Expr unsigned_bits(const Expr& x) {
    return cast(UInt(x.type().bits()), x);
}

Expr magnitude(const Expr& x) {
    return call("abs", UInt(x.type().bits()), {x});
}

Expr integer_quotient(const Expr& x, const Expr& y) {
    const Expr size = magnitude(x) / select(y == 0, 1, magnitude(y));
    return select(y == 0, 0, cast(x.type(), select((x < 0) != (y < 0), 0 - size, size)));
}

// By squaring. Under a negative exponent the result has no whole part, unless x is 1 or -1.
Expr integer_power(const Expr& x, const Expr& y) {
    Expr square = unsigned_bits(x), result = cast(square.type(), 1);
    for (int bit = 0; bit < x.type().bits() - 1; ++bit) {
        result = select((y & Internal::make_const(y.type(), int64_t{1} << bit)) != 0, result * square, result);
        square = square * square;
    }
    return select(y < 0 && x != 1 && x != -1, 0, cast(x.type(), result));
}

Expr integer_formula(StepKind kind, const Parts& parts) {
    const auto& [x, y, z, a, b, c] = parts;
    const auto signed_bits = [type = x.type()](const Expr& bits) { return cast(type, bits); };
    const Expr is_shift = unsigned_bits(y) < x.type().bits();
    Expr product = signed_bits(unsigned_bits(x) * unsigned_bits(y));
    Expr rest = signed_bits(unsigned_bits(x) - unsigned_bits(integer_quotient(x, y)) * unsigned_bits(y));
    switch (kind) {
        case StepKind::abs: return signed_bits(magnitude(x));
        case StepKind::add: return signed_bits(unsigned_bits(x) + unsigned_bits(y));
        case StepKind::sub: return signed_bits(unsigned_bits(x) - unsigned_bits(y));
        case StepKind::mul: return product;
        case StepKind::div: return integer_quotient(x, y);
        case StepKind::pow: return integer_power(x, y);
        case StepKind::min: return min(x, y);
        case StepKind::max: return max(x, y);
        case StepKind::mod: return with_sign_of(y, rest);
        case StepKind::fmod: return rest;
        case StepKind::prelu: return select(x > 0, x, product);
        case StepKind::bit_and: return x & y;
        case StepKind::bit_or: return x | y;
        case StepKind::bit_xor: return x ^ y;
        case StepKind::shift_left: return select(is_shift, signed_bits(unsigned_bits(x) << unsigned_bits(y)), 0);
        case StepKind::shift_right: return select(is_shift, signed_bits(unsigned_bits(x) >> unsigned_bits(y)), 0);
        case StepKind::wrap: return signed_bits((unsigned_bits(x) - unsigned_bits(a)) & 255) + a;
        default: throw std::logic_error(std::string("no formula for integers: ") + contract::form_of(kind).name);
    }
}

Expr cast_formula(const Expr& x, Type to) {
    if (to.is_float()) return cast(to, x);
    if (x.type().is_float()) return call(to.bits() == 32 ? "convert_int_sat" : "convert_long_sat", to, {x});
    return to.bits() > x.type().bits() ? cast(to, x) : cast(to, cast(UInt(to.bits()), x));
}

Expr formula(StepKind kind, const Parts& parts, Type result) {
    const auto& [x, y, z, a, b, c] = parts;
    switch (kind) {
        case StepKind::where: return select(x != 0.0F, y, z);
        case StepKind::equal: return truth(x == y);
        case StepKind::less: return truth(x < y);
        case StepKind::less_equal: return truth(x <= y);
        case StepKind::cast: return cast_formula(x, result);
        default: return x.type().is_float() ? real_formula(kind, parts) : integer_formula(kind, parts);
    }
}

compiler::Function function_for(StepKind kind, DataType argument, DataType result) {
    const StepForm& form = contract::form_of(kind);
    const auto named = [type = stored_type(argument)](const char* name) { return compiler::parameter(name, type); };
    const Parts parts = {kind == StepKind::where ? compiler::parameter("x", Float(32)) : named("x"),
                         named("y"),
                         named("z"),
                         named("a"),
                         named("b"),
                         named("c")};
    const std::vector<Expr> arguments = {parts.x, parts.y, parts.z}, numbers = {parts.a, parts.b, parts.c};
    compiler::Function function{
        contract::step_function(kind, argument, result), {}, formula(kind, parts, stored_type(result))};
    std::copy_n(arguments.begin(), form.arguments, std::back_inserter(function.parameters));
    std::copy_n(numbers.begin(), form.numbers, std::back_inserter(function.parameters));
    return function;
}

void steps(Kernel& kernel, const Parameters& /*parameters*/) {
    for (size_t i = 0; i < contract::kStepForms.size(); ++i) {
        const auto kind = static_cast<StepKind>(i);
        for (const DataType argument : contract::kStepTypes) {
            const StepForm::Domain excluded = argument == DataType::f32 ? StepForm::integers : StepForm::reals;
            if (kind == StepKind::constant || contract::form_of(kind).domain == excluded) continue;
            for (const DataType result : contract::kStepTypes) {
                if ((result != argument) == (kind == StepKind::cast))
                    kernel.functions.push_back(function_for(kind, argument, result));
            }
        }
    }

    // A table must have a kernel too. This one is never launched.
    const Var lane("lane"), item("item");
    Func store("store");
    store(lane, item) = compiler::write({"output", Int(32)}, always(), item, 0);
    kernel.launch_over(store, {1, 1});
    schedules::one_group(store, 1);
}

const Generator kSteps("steps", steps, "the functions that expressions are made of", {});

}  // namespace
}  // namespace halops::generators
