#include "runtime/network/ports.h"

#include "runtime/base/tensors.h"
#include "runtime/opencl/buffers.h"

namespace halops::detail {

Ports::Ports(const Graph& graph, size_t workspace_bytes)
    : inputs_(graph.inputs().size()), outputs_(graph.outputs().size()) {
    for (const auto& [name, value] : graph.inputs()) add("input " + name, value.type, value.elements());
    for (const auto& [name, value] : graph.outputs()) add("output " + name, value.type, value.elements());
    add("workspace", DataType::u8, static_cast<int64_t>(workspace_bytes));
}

void Ports::add(std::string role, DataType type, int64_t elements) {
    entries_.push_back(
        {std::move(role), {type, std::vector<Axis>(elements > 0 ? 1 : 0, {elements, 1}), View().alignment_bytes}});
    addresses_.emplace_back();
}

Result<const std::vector<Address>*> Ports::bind(const NetworkRunArgs& args, cl_context context) {
    if (args.inputs.size() != inputs_)
        return invalid("inputs: ", args.inputs.size(), " given, but the network has ", inputs_);
    if (args.outputs.size() != outputs_)
        return invalid("outputs: ", args.outputs.size(), " given, but the network has ", outputs_);
    for (size_t i = 0; i < entries_.size(); ++i) {
        Entry& entry = entries_[i];
        if (entry.footprint.axes.empty()) continue;
        const bool is_input = i < inputs_, is_workspace = i == inputs_ + outputs_;
        const Tensor& tensor = is_input ? args.inputs[i] : is_workspace ? args.workspace : args.outputs[i - inputs_];
        const size_t offset_bytes = tensor.offset * size_of(entry.footprint.type);
        if (tensor.memory == nullptr)
            return invalid(entry.role, ": none given, but ", entry.footprint.bytes(), " bytes are needed");
        if (offset_bytes % entry.footprint.alignment_bytes != 0)
            return invalid(entry.role, ": its offset, ", offset_bytes, " bytes, is not a multiple of ",
                           entry.footprint.alignment_bytes);
        HALOPS_LET(placed, place(entry.role, entry.footprint, tensor, context,
                                 is_input       ? Access::read
                                 : is_workspace ? Access::both
                                                : Access::write));
        entry.placement = placed;
        addresses_[i] = {tensor.memory, static_cast<int64_t>(offset_bytes)};
        for (size_t other = 0; other < i && !is_input; ++other) {
            if (share_a_byte(placed, entries_[other].placement))
                return invalid(entry.role, ": it shares elements with ", entries_[other].role);
        }
    }
    return &addresses_;
}

}  // namespace halops::detail
