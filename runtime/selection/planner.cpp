#include "runtime/selection/planner.h"

#include "runtime/aot/hook_text.h"
#include "runtime/opencl/images.h"
#include "runtime/opencl/retarget.h"
#include "runtime/selection/select.h"

namespace halops::detail {
namespace {

Status check_limits(const Recording& launch, const Tile& tile, const DeviceInfo& device) {
    if (launch.group_items() > device.max_work_group_size) {
        return unsupported("its ", launch.group_items(), " work items are over the device's limit of ",
                           device.max_work_group_size);
    }
    for (size_t axis = 0; axis < launch.group_size.size(); ++axis) {
        if (launch.group_size[axis] > device.max_work_items[axis]) {
            return unsupported("its ", launch.group_size[axis],
                               " work items on one axis are over the device's limit of ", device.max_work_items[axis]);
        }
    }
    // Drivers with 32-bit addresses, and some without, count a launch's work items in 32 bits.
    if (const uint64_t items = uint64_t{launch.group_count()} * launch.group_items(); items >> 32 != 0)
        return unsupported("its launch of ", items, " work items is over the limit of 2^32");
    const uint64_t limit = local_memory_limit(device, tile);
    if (launch.local_memory_bytes <= limit) return {};
    return unsupported("its ", launch.local_memory_bytes, " bytes of local memory are over the device's ", limit);
}

// A kernel that only converts halves is not worth a self-test, so it uses them only where the driver lists them. It
// must also keep denormals, which some devices' own conversions do not.
int half_form(const Target& target, const Variant& variant, const Task& task) {
    const auto is_half = [](const Port& port) { return port.desc.type == DataType::f16; };
    const bool has_halves = is_half(task.output) || std::any_of(task.inputs.begin(), task.inputs.end(), is_half);
    const Result<int> claimed = first_claimed_form(target.device, Instruction::half);
    if (!has_halves || !claimed.ok()) return contract::kPortableForm;
    if (*claimed != contract::khr_half && !variant.tile.fast) return contract::kPortableForm;
    const Result<int> form = target.form_of(Instruction::half);
    if (!form.ok()) return contract::kPortableForm;
    const bool loses_denormals = *form == contract::khr_half && !target.device.has_f16_denormals;
    return loses_denormals && !variant.tile.fast ? contract::khr_half_and_denormals : *form;
}

}  // namespace

Status check_input_image(const Variant& variant, const Task& task, const Target& target, const Options& options) {
    if (!variant.tile.input_image) return {};
    if (options.input_storage == InputStorage::buffer)
        return unsupported("reads its input through an image, which Options::input_storage does not allow");
    return with_prefix("reads its input through an image, but ",
                       check_buffer_image_fits(variant.type, task.inputs[0].footprint.bytes(), target.device));
}

Planner::Planner(const Task& task, const Target& target, const Options& options, const Rejections& rejections,
                 Precedents* precedents)
    : task_(task), target_(target), options_(options), rejections_(rejections), precedents_(precedents) {
    for (size_t i = 0; i < port_count(); ++i) program_.add({ProgramBuffer::Kind::bound, 0, static_cast<int64_t>(i)});
    for (size_t i = 0; i < task.constants.size(); ++i)
        program_.add({ProgramBuffer::Kind::given, 0, static_cast<int64_t>(i)});
}

std::vector<Place> Planner::ports() const {
    std::vector<Place> places;
    for (size_t i = 0; i < port_count(); ++i) places.push_back({i});
    return places;
}

std::optional<Place> Planner::given(Array Weights::*array) const {
    for (size_t i = 0; i < task_.constants.size(); ++i) {
        if (task_.constants[i].place == array) return Place{port_count() + i};
    }
    return std::nullopt;
}

Place Planner::scratch(int64_t bytes) {
    return program_.add({ProgramBuffer::Kind::scratch, bytes});
}

Result<Place> Planner::constant(int64_t bytes, ProgramBuffer::Fill fill, std::optional<Place> source) {
    HALOPS_TRY(check_size("packed weights", bytes));
    HALOPS_TRY(check_fits_device("packed weights", bytes, target_.device));
    ProgramBuffer value{ProgramBuffer::Kind::constant, bytes, 0, std::move(fill)};
    if (source) value.source = source->buffer;
    return program_.add(std::move(value));
}

Place Planner::image_of(Place constant, const ImageDesc& desc) {
    return program_.add({ProgramBuffer::Kind::constant, 0, 0, {}, desc, constant.buffer});
}

// Which buffers are the same is not known until a run, so whatever may be the output counts as aliased.
Bindings Planner::bind_ports() const {
    const auto sharing = [](bool aliased) { return aliased ? Sharing::aliased : Sharing::apart; };
    bool is_shared = false;
    for (const Port& port : task_.inputs) is_shared |= port.may_be_output;
    Bindings bindings;
    bindings.arrays["input"] = {input(), task_.inputs[0].footprint.axes, sharing(task_.inputs[0].may_be_output)};
    bindings.arrays["output"] = {output(), task_.output.footprint.axes, sharing(is_shared)};
    return bindings;
}

Result<Recording> Planner::record_within_limits(const Variant& variant, const Bindings& bindings) const {
    if (const auto rejected = rejections_.find(&variant); rejected != rejections_.end())
        return unsupported(rejected->second);
    HALOPS_LET(recording, record(variant, bindings));
    HALOPS_TRY(check_limits(recording, variant.tile, target_.device));
    return std::move(recording);
}

Result<Recording> Planner::record_steps(const Bindings& bindings) const {
    for (const auto& [name, hook] : bindings.hooks) {
        if (hook.expression.has_type(DataType::s64) && !target_.device.has_int64)
            return unsupported("it needs 64-bit integers, which this device's embedded profile lacks");
    }
    for (const Variant& variant : target_.variants) {
        if (std::string_view(variant.generator) == "steps") return record(variant, bindings);
    }
    return unsupported("this build has no element-wise steps");
}

Status Planner::launch(const Variant& variant, Bindings bindings, KernelOptions kernel, const Work& work) {
    bindings.set("fixed_half", half_form(target_, variant, task_));
    bindings.scalars.try_emplace("fixed_matrix", contract::kPortableForm);
    HALOPS_LET(recording, record_within_limits(variant, bindings));
    if (!bindings.hooks.empty()) {
        HALOPS_LET(steps, record_steps(bindings));
        kernel.steps = std::move(steps);
        bind_hook_numbers(bindings);
    }
    if (kernel.name.empty()) kernel.name = task_.kernel_name;
    kernel.specialize = options_.specialize;
    kernel.parameter_bytes = target_.device.max_parameter_bytes;
    LaunchInfo info{kernel.name, variant.schedule, task_.text, {}, {}};
    info.reads_image = variant.tile.input_image;
    price(info, work, recording, target_);
    program_.launches.push_back({&variant, std::move(bindings), std::move(recording), std::move(kernel),
                                 std::move(info), work.least_registers > target_.profile->item_registers});
    return {};
}

Status Planner::pack(std::string_view generator, DataType type, const Bindings& bindings) {
    Status refusal = unsupported("this build cannot pack ", word_for(type), " weights");
    for (const Variant& variant : target_.variants) {
        if (size_of(variant.type) != size_of(type) || variant.generator != generator) continue;
        refusal = pack(variant, bindings);
        if (refusal.ok()) break;
    }
    return refusal;
}

Status Planner::pack(const Variant& variant, const Bindings& bindings) {
    auto recording = record_within_limits(variant, bindings);
    HALOPS_TRY(with_prefix("packing its weights: ", recording.status()));
    KernelOptions kernel{variant.generator};
    kernel.parameter_bytes = target_.device.max_parameter_bytes;
    program_.packing.push_back({&variant, bindings, std::move(*recording), std::move(kernel), {}});
    return {};
}

Status Planner::compute(const Task& other, const std::vector<Place>& bound, const std::vector<Place>& given,
                        WeightStorage storage, std::optional<Precision> precision) {
    Options options = options_;
    options.precision = precision.value_or(options.precision);
    options.schedule.clear();
    options.storage = storage;
    options.allow_workspace |= task_.definition().always_has_workspace;
    const auto is_scratch = [&](const Place& place) {
        return program_.buffers[place.buffer].kind == ProgramBuffer::Kind::scratch;
    };
    if (options.input_storage != InputStorage::buffer && is_scratch(bound[0]) && !target_.has_sub_buffer_images())
        options.input_storage = InputStorage::buffer;
    HALOPS_LET(choice, select(other, target_, options, rejections_, precedents_));
    program_.append(std::move(choice.program), bound, given);
    return {};
}

Status Planner::compute_instead(const Task& other) {
    std::vector<Place> arrays;
    for (const WeightSignature& array : other.constants) arrays.push_back(*given(array.place));
    return compute(other, ports(), arrays, options_.storage);
}

}  // namespace halops::detail
