// Halide's select evaluates both sides, so a border would need a clamped address, a load and a select per lane; and it
// computes every index from scratch. Here each access becomes a prelude call with a condition, a base and an offset:
//     halops_read(16, _input)(inside, base, offset, otherwise)
// A tile's accesses share a base, and their offsets are the same for all work items, or constant once specialized. The
// driver makes that one predicated instruction, and nothing waits for the value until it is used.
#include "schedules/lowering/index_math.h"

namespace halops::lowering {
namespace {

// Unsigned, as single terms may overflow where their sum does not.
Expr sum_of(const Polynomial& polynomial) {
    Expr sum;
    for (const auto& [factors, count] : polynomial.terms) {
        Expr product = count == 1 && !factors.empty() ? Expr() : Expr(static_cast<uint32_t>(count));
        for (const Expr& factor : factors)
            product = product.defined() ? product * cast<uint32_t>(factor) : cast<uint32_t>(factor);
        sum = sum.defined() ? sum + product : product;
    }
    return sum.defined() ? sum : make_zero(UInt(32));
}

// Drivers take narrow vectors apart, but keep words whole.
Type as_words(Type type) {
    const int bits = type.bits() * type.lanes();
    return bits < 32 ? UInt(bits) : UInt(32, bits / 32);
}

class AddressGlobalMemory : public KernelMutator {
    using KernelMutator::visit;

    struct Address {
        Expr base, offset;
    };

    // An index as (what varies by work item, what varies by step, what does not vary), each product in the first two
    // with a factor that does not vary.
    Address split(const std::string& buffer, const Expr& index) {
        std::array<std::map<std::vector<Expr>, Polynomial, Polynomial::Order>, 2> varying;
        Polynomial fixed;
        for (const auto& [factors, count] : Polynomial::of(index).terms) {
            std::vector<Expr> moving, still;
            bool steps = false;
            for (const Expr& factor : factors) {
                steps |= uses_any(factor, steps_);
                (uses_any(factor, steps_) || uses_any(factor, ids_) ? moving : still).push_back(factor);
            }
            (moving.empty() ? fixed : varying[steps ? 1 : 0][moving]).add({{{still, count}}});
        }

        const auto total = [](const auto& products) {
            Expr sum = make_zero(UInt(32));
            for (const auto& [moving, factor] : products)
                sum = Add::make(sum, sum_of({{{moving, 1}}}) * sum_of(factor));
            return sum;
        };
        // A base is its tile's first element, so that no offset is longer than the tile.
        const std::array<Expr, 2> parts = {total(varying[0]), total(varying[1])};
        const Polynomial& first = first_elements_[buffer].emplace(parts[0] + parts[1], fixed).first->second;
        fixed.add(first, -1);
        return {cast<int>(Add::make(Add::make(parts[0], sum_of(first)), parts[1])), cast<int>(sum_of(fixed))};
    }

    std::string accessor(const char* verb, Type type, const std::string& buffer, const Stmt& use) {
        uses_.emplace(buffer, use);
        return std::string("halops_") + verb + "(" + std::to_string(type.bytes() * type.lanes()) + ", _" + buffer + ")";
    }

    static Expr first_lane(const Expr& index, const ModulusRemainder& alignment) {
        const auto* vector = index.as<Ramp>();
        if (index.type().is_scalar()) return index;
        if (vector == nullptr || alignment.modulus % vector->lanes != 0 || alignment.remainder % vector->lanes != 0) {
            fail("a vector in global memory is not aligned", index);
        }
        return vector->base;
    }

    Expr read(const Expr& condition, const Load* load, Type type, const Expr& index, const Expr& fill) {
        const Expr use = Load::make(type.element_of(), load->name, 0, load->image, load->param, const_true(), {});
        const auto [base, offset] = split(load->name, index);
        const std::string name = accessor("read", type, load->name, Evaluate::make(use));
        const Expr lanes = type.is_vector() ? Broadcast::make(fill, type.lanes()) : fill;
        const Expr otherwise = is_const_zero(fill) ? make_zero(as_words(type)) : reinterpret(as_words(type), lanes);
        return reinterpret(type,
                           Call::make(as_words(type), name, {condition, base, offset, otherwise}, Call::PureExtern));
    }

    Expr read(const Expr& condition, const Load* load, const Expr& fill) {
        const auto* vector = load->index.as<Ramp>();
        if (!is_const_one(load->predicate)) fail("a load is predicated", Expr(load));
        if (vector == nullptr || is_const_one(vector->stride)) {
            return read(condition, load, load->type, first_lane(load->index, load->alignment), fill);
        }
        std::vector<Expr> lanes;
        lanes.reserve(vector->lanes);
        for (int lane = 0; lane < vector->lanes; ++lane) {
            lanes.push_back(read(condition, load, load->type.element_of(), vector->base + vector->stride * lane, fill));
        }
        return Shuffle::make_concat(lanes);
    }

    Expr visit(const Call* call) override {
        if (call->name != "halops_read_if") return IRMutator::visit(call);
        const auto* load = call->args[1].as<Load>();
        if (load == nullptr) fail("a load has escaped its guard", Expr(call));
        return read(uniform(call->args[0]), load, uniform(call->args[2]));
    }

    Expr visit(const Load* load) override {
        return load->param.defined() ? read(const_true(), load, make_zero(load->type.element_of()))
                                     : IRMutator::visit(load);
    }

    Stmt visit(const Store* store) override {
        if (!store->param.defined()) return IRMutator::visit(store);
        const auto* vector = store->index.as<Ramp>();
        if (!is_const_one(store->predicate) || (vector != nullptr && !is_const_one(vector->stride))) {
            fail("a store is predicated or strided", Stmt(store));
        }
        const Type type = store->value.type();
        const Stmt use = Store::make(store->name, make_zero(type.element_of()), 0, store->param, const_true(), {});
        const Expr words = reinterpret(as_words(type), mutate(store->value));
        const auto [base, offset] = split(store->name, first_lane(store->index, store->alignment));
        return Evaluate::make(
            Call::make(Int(32), accessor("write", type, store->name, use), {words, base, offset}, Call::Extern));
    }

    Stmt visit(const For* loop) override {
        (is_gpu(loop->for_type) ? ids_ : steps_).insert(loop->name);
        const auto inside = enter(loop);
        Stmt body = mutate(loop->body);
        if (is_gpu(loop->for_type)) {
            for (const auto& use : std::exchange(uses_, {})) body = with_unreachable(use.second, body);
        }
        return with_body(loop, body);
    }

    std::set<std::string> ids_, steps_;
    std::map<std::string, std::map<Expr, Polynomial, IRDeepCompare>> first_elements_;
    std::map<std::string, Stmt> uses_;
};

}  // namespace

Stmt address_global_memory(const Stmt& pipeline) {
    return AddressGlobalMemory().mutate(pipeline);
}

}  // namespace halops::lowering
