#include "generators/access.h"

namespace halops::generators {

using namespace Halide;

Type stored_type(DataType type) {
    switch (type) {
        case DataType::f32: return Float(32);
        case DataType::u8: return UInt(8);
        case DataType::s16: return Int(16);
        case DataType::s32: return Int(32);
        case DataType::u32: return UInt(32);
        case DataType::u64: return UInt(64);
        default: return UInt(16);
    }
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

Expr read_if(const Expr& condition, const ImageParam& buffer, const std::vector<Expr>& at, const Expr& fill) {
    return call("halops_read_if", buffer.type(),
                {condition, buffer(promised_inside(buffer, at)), cast(buffer.type(), fill)});
}

}  // namespace halops::generators
