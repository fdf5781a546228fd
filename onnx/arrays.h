// NumPy's basic steps on values of up to six axes, each as one of our problems where four axes can say it.
#pragma once

#include "onnx/builder.h"

namespace halops::onnx::detail {

// The type of the problem that reads these: that of the one that is not constant, or else f32. It is refused unless it
// is a float, or is 8-bit and the problem only picks among its inputs.
DataType working_type(const std::vector<Value>& values, bool only_picks = false);

// A copy whose input and shape are the value's.
CopyDesc copy_of(const Value& value);
Value transpose(Builder& builder, const Value& value, const Integers& order);
Value slice(Builder& builder, const Value& value, const std::vector<Slice>& slices);
Value slice(Builder& builder, const Value& value, size_t axis, Slice part);
Value expand(Builder& builder, const Value& value, const Shape& shape);

Value map(Builder& builder, const Value& value, const std::vector<PostOp>& steps);
// With broadcasting. `step` has an operand, and `b` stands for it.
Value combine(Builder& builder, PostOp step, Value a, Value b);
Value cast(Builder& builder, const Value& value, DataType type);

// Axes as the four of an NCHW tensor. Up to four stay as they are. Of more, neighbours of one kind are joined, and an
// axis of the kind `kAny` joins either neighbour.
class Slots {
public:
    static constexpr int kAny = -1;

    // Empty if they need more than `count`.
    static std::optional<Slots> of(const std::vector<int>& kinds, size_t count = 4);
    // For shapes of one rank that broadcast.
    static std::optional<Slots> of(const Shape& a, const Shape& b, size_t count = 4);

    Shape join(const Shape& shape) const;
    TensorDesc tensor(DataType type, const Shape& shape) const { return Value{type, join(shape)}.tensor(Layout::nchw); }
    Axes axes(const std::vector<bool>& chosen) const;

private:
    size_t count_ = 0;
    std::vector<size_t> slots_;  // Of each axis.
};

// The chosen axes are left with one element.
Value reduce(Builder& builder, ReduceDesc desc, const Value& value, std::vector<bool> chosen);

}  // namespace halops::onnx::detail
