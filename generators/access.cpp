#include "generators/access.h"

namespace halops::generators {

using namespace Halide;

Type stored_type(DataType type) {
    return type == DataType::f16 ? UInt(16) : Float(32);
}

Expr widen(DataType type, const Expr& stored) {
    return type == DataType::f16 ? call("halops_from_half", Float(32), {stored}) : stored;
}

Expr narrow(DataType type, const Expr& value) {
    return type == DataType::f16 ? call("halops_to_half", UInt(16), {value}) : value;
}

Expr within(const Expr& index, const Expr& extent) {
    return cast<uint32_t>(index) < cast<uint32_t>(extent);
}

std::vector<Expr> promised_inside(const OutputImageParam& buffer, std::vector<Expr> at) {
    for (int axis = 0; axis < buffer.dimensions(); ++axis) {
        at[axis] = unsafe_promise_clamped(at[axis], 0, buffer.dim(axis).extent() - 1);
    }
    return at;
}

Expr read_if(const Expr& condition, const ImageParam& buffer, const std::vector<Expr>& at) {
    return call("halops_read_if", buffer.type(), {condition, buffer(promised_inside(buffer, at))});
}

}  // namespace halops::generators
