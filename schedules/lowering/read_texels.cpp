// Halide's textures have one channel, so a vector of four weights would take four reads. The runtime binds an RGBA
// image a quarter as wide, and this turns each vector into one read of it: halops_texel(_weights)(condition, x, y).
#include "schedules/lowering/index_math.h"

namespace halops::lowering {
namespace {

class ReadTexels : public KernelMutator {
    using KernelMutator::visit;

    // The arguments of an image load are its name, its buffer, then a coordinate and an extent per axis.
    Expr texel(const Expr& condition, const Call* load) {
        const auto* x = load->args[2].as<Ramp>();
        if (load->type != Float(32, 4) || x == nullptr || !is_const_one(x->stride) || !can_prove(x->base % 4 == 0)) {
            fail("a texture load is not of one whole texel", Expr(load));
        }
        const Expr name = uniform(load->args[0]);
        use_ = Evaluate::make(
            Call::make(Float(32), Call::image_load, {name, uniform(load->args[1]), 0, 1, 0, 1}, load->call_type));
        return Call::make(load->type, "halops_texel(_" + name.as<StringImm>()->value + ")",
                          {condition, simplify(x->base / 4), uniform(load->args[4])}, Call::PureExtern);
    }

    Expr visit(const Call* call) override {
        if (call->is_intrinsic(Call::image_load)) return texel(const_true(), call);
        const auto* guarded = call->name == "halops_read_if" ? call->args[1].as<Call>() : nullptr;
        if (guarded != nullptr && guarded->is_intrinsic(Call::image_load))
            return texel(uniform(call->args[0]), guarded);
        return IRMutator::visit(call);
    }

    Stmt visit(const For* loop) override {
        const auto inside = enter(loop);
        Stmt body = mutate(loop->body);
        if (is_gpu(loop->for_type) && use_.defined()) body = with_unreachable(std::exchange(use_, {}), body);
        return with_body(loop, body);
    }

    Stmt use_;
};

}  // namespace

Stmt read_texels(const Stmt& pipeline) {
    return ReadTexels().mutate(pipeline);
}

}  // namespace halops::lowering
