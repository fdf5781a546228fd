#include "runtime/selection/operator_def.h"

namespace halops::detail {

std::vector<Implementation> one_per_variant(const Target& target, std::string_view generator, DataType type,
                                            Layout layout, Status (*plan)(Planner&, const Variant&)) {
    std::vector<Implementation> all;
    for (const Variant& variant : target.variants) {
        if (variant.type != (type == DataType::s8 ? DataType::u8 : type) || variant.layout != layout ||
            variant.generator != generator) {
            continue;
        }
        all.push_back(
            {variant.schedule, [plan, &variant](Planner& planner) { return plan(planner, variant); }, &variant, true});
    }
    return all;
}

StorageChoice storage_rule(const Node& node, const DeviceInfo& device) {
    if (node.definition->choose_storage != nullptr) return node.definition->choose_storage(node, device);
    return {WeightStorage::buffer, "the operator has no weights"};
}

}  // namespace halops::detail
