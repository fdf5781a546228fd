#include "runtime/context/arguments.h"

#include <algorithm>
#include <numeric>

#include "runtime/opencl/buffers.h"
#include "runtime/opencl/images.h"
#include "runtime/selection/operator_def.h"

namespace halops::detail {
namespace {

constexpr std::array<std::pair<const char*, Array Weights::*>, 12> kWeightArrays = {
    {{"weights", &Weights::weights},
     {"bias", &Weights::bias},
     {"pointwise_weights", &Weights::pointwise_weights},
     {"pointwise_bias", &Weights::pointwise_bias},
     {"weight_scales", &Weights::weight_scales},
     {"weight_zero_points", &Weights::weight_zero_points},
     {"expand_weights", &Weights::expand_weights},
     {"expand_bias", &Weights::expand_bias},
     {"squeeze_weights", &Weights::squeeze_weights},
     {"squeeze_bias", &Weights::squeeze_bias},
     {"excite_weights", &Weights::excite_weights},
     {"excite_bias", &Weights::excite_bias}}};

bool is_empty(const Array& array) {
    return (array.host == nullptr || array.host_bytes == 0) && array.device.memory == nullptr;
}

// What the array is to be read as: an f16 layer takes f32 too.
DataType type_of(const WeightSignature& wanted, const Array& array) {
    return wanted.type == DataType::f16 && array.type == DataType::f32 ? DataType::f32 : wanted.type;
}

Status check_array(WeightSignature wanted, const Array& array, cl_context context) {
    wanted.type = type_of(wanted, array);
    const std::string& role = wanted.name;
    const int64_t count = std::accumulate(wanted.shape.begin(), wanted.shape.end(), int64_t{1}, std::multiplies<>());
    const Footprint footprint{wanted.type, {{count, 1}}};
    if (is_empty(array)) return invalid(role, ": none given, but the description needs ", count, " values");
    HALOPS_TRY(check_enumerator(role + " type", array.type.value_or(wanted.type)));
    if (array.type.value_or(wanted.type) != wanted.type)
        return invalid(role, ": ", word_for(*array.type), " given, but ", word_for(wanted.type), " is needed");
    if (array.host == nullptr) return place(role, footprint, array.device, context, Access::read).status();
    if (array.host_bytes == static_cast<size_t>(footprint.bytes())) return {};
    return invalid(role, ": ", array.host_bytes, " bytes given, but ", count, " values of ", word_for(wanted.type),
                   " take ", footprint.bytes());
}

Address address_of(const Tensor& tensor, DataType type) {
    return {tensor.memory, static_cast<int64_t>(tensor.offset) * bytes_of(type)};
}

Status check_overlap(const Port& port, bool is_input, const Placement& placed, const Placement& output) {
    if (!share_a_byte(placed, output) || (port.may_be_output && are_identical(placed, output))) return {};
    if (!is_input) {
        return invalid("output: it shares elements with ", port.role,
                       port.may_be_output ? ", without being exactly that operand" : "");
    }
    return invalid("output: it shares elements with the input, ",
                   port.may_be_output ? "without being exactly the input" : "and this operator cannot run in place");
}

Status check_buffers_apart(const char* role, const Placement& written, const char* other_role, const Placement& other) {
    if (written.allocation != other.allocation) return {};
    return invalid(role, ": it is in the same buffer as ", other_role,
                   ", which a schedule that reads an image does not allow; create it with InputStorage::buffer");
}

}  // namespace

Result<std::vector<Array>> check_weights(const Task& task, const Weights& weights, cl_context context) {
    for (const auto& [name, place] : kWeightArrays) {
        const auto is_it = [place = place](const WeightSignature& array) { return array.place == place; };
        if (!is_empty(weights.*place) && std::none_of(task.constants.begin(), task.constants.end(), is_it))
            return invalid(name, ": given, but ", task.definition().name, " has none in this description");
    }
    std::vector<Array> given;
    for (const WeightSignature& wanted : task.constants) {
        HALOPS_TRY(check_array(wanted, weights.*wanted.place, context));
        given.emplace_back(weights.*wanted.place).type = type_of(wanted, weights.*wanted.place);
    }
    return given;
}

Result<RunAddresses> check_tensors(const Task& task, const Footprint& workspace, bool reads_images, const RunArgs& args,
                                   cl_context context) {
    const size_t operands = task.inputs.size() - 1 + task.more_outputs.size();
    if (args.operands.size() != operands)
        return invalid("operands: ", args.operands.size(), " given, but ",
                       !task.more_outputs.empty() || (task.inputs.size() > 1 && !task.inputs[1].may_be_output)
                           ? "the description needs "
                           : "the post-ops need ",
                       operands);

    RunAddresses addresses;
    HALOPS_LET(output, place("output", task.output.footprint, args.output, context, Access::write));
    addresses.bound[task.inputs.size()] = address_of(args.output, task.output.desc.type);

    std::array<Placement, kMaxPorts> inputs;
    for (size_t i = 0; i < task.inputs.size(); ++i) {
        const Port& port = task.inputs[i];
        const Tensor& tensor = i == 0 ? args.input : args.operands[i - 1];
        addresses.bound[i] = address_of(tensor, port.desc.type);
        if (port.is_image) {
            HALOPS_TRY(check_frame_image(port.role, tensor, port.desc.shape, context));
            continue;
        }
        HALOPS_LET(placed, place(port.role, port.footprint, tensor, context, Access::read));
        HALOPS_TRY(check_overlap(port, i == 0, placed, output));
        inputs[i] = placed;
    }
    // The further outputs join the list of what the workspace must keep clear of.
    for (size_t i = task.inputs.size(); i <= operands; ++i) {
        const Port& port = task.more_outputs[i - task.inputs.size()];
        HALOPS_LET(placed, place(port.role, port.footprint, args.operands[i - 1], context, Access::write));
        const auto meets = [&, &placed = placed](const Placement& other) { return share_a_byte(placed, other); };
        if (meets(output) || std::any_of(inputs.begin(), inputs.begin() + i, meets))
            return invalid(port.role, ": it shares elements with another tensor");
        addresses.bound[i + 1] = address_of(args.operands[i - 1], port.desc.type);
        inputs[i] = placed;
    }
    if (reads_images) HALOPS_TRY(check_buffers_apart("output", output, "the input", inputs[0]));
    if (workspace.axes.empty()) return addresses;

    if (args.workspace.memory == nullptr)
        return invalid("workspace: none given, but ", workspace.bytes(), " bytes are needed");
    HALOPS_LET(scratch, place("workspace", workspace, args.workspace, context, Access::both));
    for (size_t i = 0; i <= operands; ++i) {
        const Port& port = i < task.inputs.size() ? task.inputs[i] : task.more_outputs[i - task.inputs.size()];
        if (share_a_byte(scratch, inputs[i]))
            return invalid("workspace: it shares elements with ", i == 0 ? "the input" : port.role);
        if (reads_images)
            HALOPS_TRY(check_buffers_apart("workspace", scratch, i == 0 ? "the input" : "an operand", inputs[i]));
    }
    if (share_a_byte(scratch, output)) return invalid("workspace: it shares elements with the output");
    if (reads_images) HALOPS_TRY(check_buffers_apart("workspace", scratch, "the output", output));
    addresses.workspace = address_of(args.workspace, workspace.type);
    return addresses;
}

}  // namespace halops::detail
