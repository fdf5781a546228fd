#include <algorithm>
#include <tuple>

#include "halops/version.h"
#include "runtime/operators/selection.h"
#include "runtime/tuning/tuning_file.h"

// Written by the build, from schedules/variants.cmake.
std::vector<halops::Variant> halops_builtin_variants();

namespace halops {

using namespace detail;

namespace {

Result<std::vector<Variant>> all_variants(const std::vector<Variant>& added) {
    std::vector<Variant> all = builtin_variants();
    for (const Variant& variant : added) {
        if (variant.generator == nullptr || variant.schedule == nullptr || variant.call == nullptr ||
            variant.metadata == nullptr) {
            return invalid("variants: one has a null pointer; take them from halops_write_variant_table's function");
        }
        if (const std::string_view name = variant.schedule;
            name == kTwoLaunches || name == "all" || name.rfind("general", 0) == 0) {
            return invalid("variants: the name ", name, " is reserved, as are two_launches, all and general...");
        }
        const auto identity = [](const Variant& of) {
            return std::tuple{std::string_view(of.generator), std::string_view(of.schedule), of.type, of.layout};
        };
        if (std::any_of(all.begin(), all.end(),
                        [&](const Variant& other) { return identity(other) == identity(variant); })) {
            return invalid("variants: ", variant.generator, " already has a schedule named ", variant.schedule,
                           " for that type and layout");
        }
        all.push_back(variant);
    }
    return all;
}

}  // namespace

const char* version() {
    return HALOPS_VERSION;
}

std::vector<Variant> builtin_variants() {
    return halops_builtin_variants();
}

Result<Context> Context::create(const ContextOptions& options) {
    HALOPS_LET(devices, list_devices());
    const size_t index = options.device.value_or(default_device(devices));
    if (index >= devices.size()) {
        return Status(StatusCode::no_device, concat("device: ", index, " is not one of 0 to ", devices.size() - 1));
    }
    HALOPS_LET(context, HALOPS_MAKE(clCreateContext, nullptr, 1, &devices[index].id, nullptr, nullptr));
    return adopt(context.get(), devices[index].id, options);
}

Result<Context> Context::adopt(cl_context context, cl_device_id device, const ContextOptions& options) {
    if (context == nullptr || device == nullptr) return invalid("adopt: the context and the device must not be null");
    HALOPS_LET(variants, all_variants(options.variants));
    HALOPS_LET(info, describe_device(device));
    HALOPS_LET(queue, HALOPS_MAKE(clCreateCommandQueue, context, device, 0));
    HALOPS_CL(clRetainContext, context);

    auto state = std::make_shared<ContextState>();
    state->context = own(context);
    state->queue = queue;
    state->device = info;
    state->variants = variants;
    state->log = {options.log};
    HALOPS_TRY(load_tuning(options, *state));
    state->programs.emplace(context, info, options);
    return Context(state);
}

std::vector<uint8_t> Context::cache_bytes() const {
    return state_->programs->cache().bytes();
}

const DeviceInfo& Context::device() const {
    return state_->device;
}

cl_context Context::handle() const {
    return state_->context.get();
}

cl_command_queue Context::queue() const {
    return state_->queue.get();
}

}  // namespace halops
