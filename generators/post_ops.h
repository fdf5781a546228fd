// The post-op chain: each formula, and the scalars that say which formulas a layer applies.
#pragma once

#include "generators/tensor.h"

namespace halops::generators {

// A chain of activations, applied to an f32. It becomes a function of the kernel, named `<name>_ops`.
Expr apply_activations(Kernel& kernel, const std::string& name, const Expr& value);

// The post-ops. `operand` gives the f32 that the array of that name has for this value.
Expr apply_post_ops(Kernel& kernel, const Expr& value, const std::function<Expr(const char* name)>& operand);

// The same, for a value that belongs at `at` in the output. Operands are read only if it is `inside`.
Expr apply_post_ops(Kernel& kernel, const Parameters& parameters, const Tensor& output, const Expr& value,
                    const Tensor::At& at, const Expr& inside);

}  // namespace halops::generators
