#include "runtime/selection/operator_def.h"

#include <algorithm>

namespace halops::detail {
namespace {

Implementation implementation_of(const Variant& variant, Status (*plan)(Planner&, const Variant&)) {
    return {variant.schedule, [plan, &variant](Planner& planner) { return plan(planner, variant); }, &variant, true};
}

}  // namespace

std::vector<Implementation> one_per_variant(const Target& target, std::string_view generator, DataType type,
                                            Layout layout, Status (*plan)(Planner&, const Variant&)) {
    std::vector<Implementation> all;
    for (const Variant& variant : target.variants) {
        if (variant.type != (type == DataType::s8 ? DataType::u8 : type) || variant.layout != layout ||
            variant.generator != generator) {
            continue;
        }
        all.push_back(implementation_of(variant, plan));
    }
    return all;
}

std::vector<Implementation> free_of_storage_rule(std::vector<Implementation> fused) {
    for (Implementation& one : fused) one.is_under_storage_rule = false;
    return fused;
}

std::vector<Implementation> one_per_schedule(const Target& target, std::string_view generator, const TensorDesc& tensor,
                                             Status (*plan)(Planner&, const Variant&)) {
    std::vector<Implementation> all;
    for (const Variant& variant : target.variants) {
        if (variant.generator != generator) continue;
        const auto namesake = std::find_if(all.begin(), all.end(),
                                           [&](const Implementation& other) { return other.name == variant.schedule; });
        if (namesake == all.end()) {
            all.push_back(implementation_of(variant, plan));
        } else if (variant.type == tensor.type && variant.layout == tensor.layout) {
            *namesake = implementation_of(variant, plan);
        }
    }
    return all;
}

std::vector<Implementation> one_per_variant_of_size(const Target& target, std::string_view generator, DataType type,
                                                    Layout layout, Status (*plan)(Planner&, const Variant&)) {
    std::vector<Implementation> all;
    for (const Variant& variant : target.variants) {
        if (size_of(variant.type) == size_of(type) && variant.layout == layout && variant.generator == generator)
            all.push_back(implementation_of(variant, plan));
    }
    return all;
}

const Variant* find_namesake(const Target& target, std::string_view generator, const Variant& like) {
    for (const Variant& variant : target.variants) {
        if (variant.generator == generator && std::string_view(variant.schedule) == like.schedule &&
            variant.type == like.type && variant.tile.columns == like.tile.columns)
            return &variant;
    }
    return nullptr;
}

StorageChoice storage_rule(const Task& task, const DeviceInfo& device) {
    if (task.definition().choose_storage != nullptr) return task.definition().choose_storage(task, device);
    return {WeightStorage::buffer, "the operator has no weights"};
}

}  // namespace halops::detail
