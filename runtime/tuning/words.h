// The words of problem strings, shared by their reader and their writer.
#pragma once

#include <array>
#include <string_view>

#include "halops/post_op.h"

namespace halops::detail {

// Each list follows the order of its enumeration.
constexpr std::array<std::string_view, 11> kTypeWords = {"f32", "f16", "u8",  "s8",  "u16", "s16",
                                                         "u32", "s32", "u64", "s64", "f64"};
constexpr std::array<std::string_view, 2> kLayoutWords = {"nhwc", "nchw"};
constexpr std::array<std::string_view, 3> kWeightOrderWords = {"oihw", "ohwi", "hwio"};
constexpr std::array<std::string_view, 2> kMatrixOrderWords = {"ko", "ok"};
constexpr std::array<std::string_view, 2> kRoundingWords = {"floor", "ceil"};
constexpr std::array<std::string_view, 2> kBiasWords = {"no", "yes"};
constexpr std::array<std::string_view, 3> kOperandWords = {"full", "channel", "scalar"};

constexpr int parameter_count(PostOp::Kind kind) {
    using Kind = PostOp::Kind;
    if (kind == Kind::clamp || kind == Kind::linear || kind == Kind::tanh) return 2;
    return kind == Kind::leaky_relu || kind == Kind::elu || kind == Kind::swish ? 1 : 0;
}

}  // namespace halops::detail
