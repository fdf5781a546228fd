// A stem: an element-wise expression, such as the cast of a network's input, and an f16 convolution of its result.
#pragma once

#include "runtime/operators/convolution/filter.h"

namespace halops::detail {

// Its `input` is the expression's result, which one launch never stores.
struct StemDesc : Conv2dDesc {
    Fusion head = {Expression(std::vector<DataType>())};  // Each of its inputs is an operand.
    Layout head_layout = Layout::nhwc;                    // Of those operands.
};

// The stem's variants, for a plain convolution. They read its input as it is.
std::vector<Implementation> stem_variants(const Task& task, const Target& target);

}  // namespace halops::detail
