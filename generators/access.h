// How algorithms read and write tensors: guarded reads, and the conversions between stored and summed types.
#pragma once

#include <vector>

#include "Halide.h"
#include "halops/tensor.h"
#include "schedules/lowering/lowering.h"

namespace halops::generators {

using Halide::Expr;
using Halide::Func;
using Halide::RDom;
using Halide::Var;
using lowering::call;

// Halide's Float(16) needs cl_khr_fp16, so f16 is held as its bits.
Halide::Type stored_type(DataType type);
Expr widen(DataType type, const Expr& stored);
Expr narrow(DataType type, const Expr& value);

// 0 <= index < extent.
Expr within(const Expr& index, const Expr& extent);

// Coordinates that the caller knows to be inside `buffer` whenever they are used.
std::vector<Expr> promised_inside(const Halide::OutputImageParam& buffer, std::vector<Expr> at);

// `buffer(at)` if `condition` holds, else `fill`, without touching memory. The condition must imply that `at` is
// inside.
Expr read_if(const Expr& condition, const Halide::ImageParam& buffer, const std::vector<Expr>& at,
             const Expr& fill = 0);

}  // namespace halops::generators
