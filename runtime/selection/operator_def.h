// All that the runtime knows of one operator. Each has a file in runtime/operators, which defines one of these.
#pragma once

#include <memory>

#include "runtime/selection/planner.h"

namespace halops::ir {
class Operation;
}

namespace halops::detail {

class Keys;

// One way to compute a task: one variant, or other tasks.
struct Implementation {
    std::string name;
    // Adds its launches to the planner, or fails with the reason why it declines.
    std::function<Status(Planner&)> plan;
    const Variant* variant = nullptr;
    // Whether it gives way to implementations whose weights are where the storage rule wants them.
    bool is_under_storage_rule = false;
    // Whether it wins whatever the estimates, unless another is named: they were not fitted on the problems it takes.
    bool is_preferred = false;
};

// The tails that an operator's kernels can apply.
struct TailLimits {
    size_t operands = contract::kOperandNames.size();
    // How its result may be stored, besides in the operator's own type. u8 and s8 stand in for each other.
    std::vector<DataType> types = {};
    // If the description has post-ops, this finds them. A tail that is a chain is then written as one.
    std::vector<PostOp>& (*post_ops)(std::any& desc) = nullptr;
};

struct OperatorDef {
    const char* name = "";
    std::vector<DataType> types;
    std::any blank;  // Its description, with every field at its default.

    // Names each key of its problem string once. That one list reads, prints and describes them.
    std::function<void(Keys&, std::any& desc)> keys;
    // Validates, and works out the shapes.
    std::function<Result<Task>(const std::any& desc)> make_task;
    std::vector<Implementation> (*implementations)(const Task&, const Target&) = nullptr;

    // The rest have defaults.
    const char* general = "general";  // The implementation that takes every legal problem.
    bool always_has_workspace = false;
    StorageChoice (*choose_storage)(const Task&, const DeviceInfo&) = nullptr;
    // Changes what has no bearing on speed, so that the tuner's random data gives outputs worth comparing.
    std::function<void(std::any& desc)> prepare_for_tuning;
    std::optional<TailLimits> tail;  // Empty if it takes none.
    size_t head_inputs = 0;
    // An operator with a public description has the first of these. A private one has the second, which says what it
    // computes from its inputs, for the reference to evaluate.
    Problem (*as_problem)(const std::any& desc) = nullptr;
    std::function<std::shared_ptr<const ir::Operation>(const std::any& desc)> as_operation;
};

// An implementation for each variant of this generator, type and layout. Those compiled for u8 also serve s8.
std::vector<Implementation> one_per_variant(const Target& target, std::string_view generator, DataType type,
                                            Layout layout, Status (*plan)(Planner&, const Variant&));

// For a generator whose variants each serve every type and layout. Of namesakes, one compiled for this tensor's wins.
std::vector<Implementation> one_per_schedule(const Target& target, std::string_view generator, const TensorDesc& tensor,
                                             Status (*plan)(Planner&, const Variant&));

// For a generator that only moves bits. Its variants name an element's size by the unsigned type, or by the float.
std::vector<Implementation> one_per_variant_of_size(const Target& target, std::string_view generator, DataType type,
                                                    Layout layout, Status (*plan)(Planner&, const Variant&));

// For a block's schedules of one launch. Saving a launch and a tensor counts for more than where the weights are.
std::vector<Implementation> free_of_storage_rule(std::vector<Implementation> fused);

// For an implementation of several launches: another generator's variant with the same name, type and columns, or null.
const Variant* find_namesake(const Target& target, std::string_view generator, const Variant& like);

StorageChoice storage_rule(const Task& task, const DeviceInfo& device);

}  // namespace halops::detail
