// Element-wise nodes of a few simple kinds, as passes look for them.
#pragma once

#include "runtime/ir/operations/elementwise.h"

namespace halops::ir {

// The number, if the node only multiplies floats by one. It is 1 if the node only converts them.
std::optional<float> factor_of(const Node* node);

// The value of one of an element-wise node's terms, if it is the same everywhere.
std::optional<double> number_in(const Node& node, Term term);

// Bit for bit, so that the two zeros differ.
bool is_same_number(double a, double b);
// Whether two element-wise nodes do the same to their inputs.
bool have_same_steps(const Node& a, const Node& b);

// A node that chooses between a value and a number.
struct Choice {
    Value test, value;
    float number;
    bool number_if_true;
};

std::optional<Choice> choice_in(const Node* node);

}  // namespace halops::ir
