// The post-op chain: each formula, and the inputs that say which formulas a layer applies.
#pragma once

#include <array>

#include "generators/access.h"
#include "halops/post_op.h"

namespace halops::generators {

// One step, on the running value `v`, the operand `t` and the step's two numbers.
Expr formula(PostOp::Kind kind, const Expr& v, const Expr& t, const Expr& a, const Expr& b);

// Inputs named `fixed_*` are constants by the time the driver compiles the kernel, so unused steps and operands vanish.
class ChainInputs {
public:
    explicit ChainInputs(const std::string& name)
        : steps_{Step(name, "0"), Step(name, "1"), Step(name, "2"), Step(name, "3")} {}

    // `operands` has a value for each step.
    Expr apply(Expr value, const std::array<Expr, kMaxPostOps>& operands = {0.0F, 0.0F, 0.0F, 0.0F}) const;

private:
    struct Step {
        Step(const std::string& name, const std::string& i)
            : kind("fixed_" + name + "_" + i), a(name + "_a_" + i), b(name + "_b_" + i) {}
        Halide::GeneratorInput<int> kind;
        Halide::GeneratorInput<float> a, b;
    };

    std::array<Step, kMaxPostOps> steps_;
};

// A chain with its tensor operands.
class PostOpInputs {
public:
    void set_type(DataType type);

    // The chain applied to `value`, which belongs at `at` = (channel, x, y, batch). Operands are read only if `inside`.
    Expr apply(const Expr& value, const std::vector<Expr>& at, const Expr& inside) const;

    // The same, for a chain with no operands.
    Expr apply_activations(const Expr& value) const { return chain_.apply(value); }

    // The operands' aligned and strided forms, whose layout the schedule constrains.
    std::vector<Halide::OutputImageParam> aligned_operands() const;
    std::vector<Halide::OutputImageParam> strided_operands() const;

private:
    // An operand arrives in one of two forms: aligned for vector reads, or with any strides (zero to broadcast).
    struct OperandForms {
        explicit OperandForms(const std::string& i)
            : aligned("aligned_operand_" + i),
              strided("strided_operand_" + i),
              is_aligned("fixed_is_aligned_" + i),
              is_strided("fixed_is_strided_" + i) {}
        Halide::GeneratorInput<Halide::Buffer<void, 4>> aligned, strided;
        Halide::GeneratorInput<bool> is_aligned, is_strided;
    };

    ChainInputs chain_{"step"};
    std::array<OperandForms, kMaxOperands> operands_{OperandForms("0"), OperandForms("1")};
    Halide::GeneratorInput<int> first_operand_step_{"fixed_first_operand_step"};
    DataType type_ = DataType::f32;
};

}  // namespace halops::generators
