// A sum that lives across barriers must be scheduled per work group, and Halide then gives every work item the whole
// group's array, which spills. Each item touches only `own part + constant`, so the constants alone can index it.
#include "schedules/lowering/index_math.h"

namespace halops::lowering {
namespace {

// Runs twice: first to gather each array's constants, then to replace each by its rank among them.
class PrivatizeRegisters : public KernelMutator {
    using KernelMutator::visit;

    struct Array {
        std::map<std::string, int64_t> own_part;  // The factor of each work-item id.
        std::set<int64_t> constants;
    };

    Stmt visit(const For* loop) override {
        if (loop->for_type == ForType::GPUThread) item_ids_.insert(loop->name);
        return KernelMutator::visit(loop);
    }

    Expr private_index(Array& array, const Expr& group_index) {
        const Expr index = simplify(group_index);
        const auto* vector = index.as<Ramp>();
        if (vector != nullptr && !is_const_one(vector->stride)) fail("a register vector is not contiguous", index);

        int64_t constant = 0;
        std::map<std::string, int64_t> own_part;
        for (const auto& [factors, count] : Polynomial::of(vector != nullptr ? vector->base : index).terms) {
            const auto* item = factors.size() == 1 ? factors[0].as<Variable>() : nullptr;
            if (factors.empty()) {
                constant = count;
            } else if (item != nullptr && item_ids_.count(item->name) != 0) {
                own_part[item->name] = count;
            } else {
                fail("a register array is indexed at run time", index);
            }
        }
        if (array.constants.empty()) array.own_part = own_part;
        if (own_part != array.own_part) fail("stages deal a register array out differently", index);

        const int lanes = index.type().lanes();
        for (int lane = 0; lane < lanes; ++lane) array.constants.insert(constant + lane);
        const int rank = static_cast<int>(std::distance(array.constants.begin(), array.constants.find(constant)));
        return vector != nullptr ? Ramp::make(rank, 1, lanes) : Expr(rank);
    }

    Expr visit(const Load* load) override {
        const auto array = arrays_.find(load->name);
        if (array == arrays_.end()) return IRMutator::visit(load);
        return with_index(load, private_index(array->second, load->index));
    }

    Stmt visit(const Store* store) override {
        const auto array = arrays_.find(store->name);
        if (array == arrays_.end()) return IRMutator::visit(store);
        const Expr value = mutate(store->value);
        return with_index(store, private_index(array->second, store->index), value);
    }

    Stmt visit(const Allocate* allocation) override {
        if (allocation->memory_type != MemoryType::Register) return IRMutator::visit(allocation);
        const Array& array = arrays_[allocation->name];
        const Stmt body = mutate(allocation->body);
        return Allocate::make(allocation->name, allocation->type, allocation->memory_type,
                              {static_cast<int>(array.constants.size())}, allocation->condition, body);
    }

    std::map<std::string, Array> arrays_;
    std::set<std::string> item_ids_;
};

}  // namespace

Stmt privatize_registers(const Stmt& pipeline) {
    PrivatizeRegisters pass;
    pass.mutate(pipeline);
    return pass.mutate(pipeline);
}

}  // namespace halops::lowering
