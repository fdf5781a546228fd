// The pipelines import the three halops_aot_* functions below in place of Halide's runtime, which would create a kernel
// on every launch, has no events, and aborts on errors. Each finds its recorder through Halide's user context.
#include "runtime/aot/recording.h"

#include <HalideRuntime.h>

#include <cstring>
#include <deque>

#include "runtime/errors.h"

namespace halops::detail {
namespace {

struct Recorder {
    Recording recording;
    int launches = 0;
    std::string refusal;
};

struct ArrayArgument {
    halide_buffer_t buffer{};  // First, so that a pointer to it is a pointer to this.
    std::optional<Slot> slot;
    std::vector<halide_dimension_t> axes;
};

void fill(ArrayArgument& argument, const Bindings::Array& array, halide_type_t type) {
    for (const Axis& axis : array.axes) {
        argument.axes.emplace_back(0, static_cast<int32_t>(axis.extent), static_cast<int32_t>(axis.stride));
    }
    argument.slot = array.slot;
    // Any handles will do: nothing is dereferenced.
    argument.buffer.host = reinterpret_cast<uint8_t*>(&argument);
    argument.buffer.device = 1;
    argument.buffer.type = type;
    argument.buffer.dimensions = static_cast<int32_t>(argument.axes.size());
    argument.buffer.dim = argument.axes.data();
}

void fill(halide_scalar_value_t& argument, double value, halide_type_t type) {
    if (type.code == halide_type_float) {
        argument.u.f32 = static_cast<float>(value);
    } else if (type.bits == 1) {
        argument.u.b = value != 0;
    } else {
        argument.u.i32 = static_cast<int32_t>(value);
    }
}

}  // namespace

Result<Recording> record(const Variant& variant, const Bindings& bindings) {
    Recorder recorder;
    void* user_context = &recorder;
    std::deque<ArrayArgument> arrays;
    std::deque<halide_scalar_value_t> scalars;
    std::vector<void*> arguments;

    const halide_filter_metadata_t& pipeline = *variant.metadata();
    for (int i = 0; i < pipeline.num_arguments; ++i) {
        const halide_filter_argument_t& wanted = pipeline.arguments[i];
        if (wanted.type.code == halide_type_handle) {
            arguments.push_back(&user_context);
        } else if (const auto array = bindings.arrays.find(wanted.name); array != bindings.arrays.end()) {
            fill(arrays.emplace_back(), array->second, wanted.type);
            arguments.push_back(&arrays.back().buffer);
        } else if (const auto scalar = bindings.scalars.find(wanted.name); scalar != bindings.scalars.end()) {
            fill(scalars.emplace_back(), scalar->second, wanted.type);
            arguments.push_back(&scalars.back());
        } else {
            return unsupported("schedule ", variant.schedule, ": its argument ", wanted.name,
                               " is unknown to this library");
        }
    }

    if (variant.call(arguments.data()) != 0 || recorder.launches != 1) {
        return unsupported("schedule ", variant.schedule, ": its pipeline refused the problem: ", recorder.refusal);
    }
    return std::move(recorder.recording);
}

extern "C" {

HALOPS_API int halops_aot_source(Recorder* recorder, const char* compressed, int compressed_bytes, int bytes) {
    recorder->recording.compressed_source = {compressed, static_cast<size_t>(compressed_bytes)};
    recorder->recording.source_bytes = bytes;
    return 0;
}

HALOPS_API int halops_aot_run(Recorder* recorder, const char* kernel, int groups_x, int groups_y, int groups_z,
                              int items_x, int items_y, int items_z, int local_memory_bytes, const size_t* sizes,
                              void* const* values, const int8_t* is_array) {
    const auto triple = [](size_t x, size_t y, size_t z) { return std::array{x, y, z}; };
    Recording& recording = recorder->recording;
    recording.kernel = kernel;
    recording.groups = triple(groups_x, groups_y, groups_z);
    recording.group_size = triple(items_x, items_y, items_z);
    recording.local_memory_bytes = local_memory_bytes;
    for (size_t i = 0; sizes[i] != 0; ++i) {
        Recording::Argument& argument = recording.arguments.emplace_back();
        argument.is_array = is_array[i] != 0;
        if (argument.is_array) {
            argument.slot = static_cast<const ArrayArgument*>(values[i])->slot;
        } else if (sizes[i] <= sizeof argument.bits) {
            std::memcpy(&argument.bits, values[i], sizes[i]);
        } else {
            recorder->refusal = "a scalar is wider than 32 bits";
            return halide_error_code_generic_error;
        }
    }
    ++recorder->launches;
    return 0;
}

HALOPS_API int halops_aot_refuse(Recorder* recorder, const char* rule) {
    recorder->refusal = rule;
    return halide_error_code_generic_error;
}

}  // extern "C"

}  // namespace halops::detail
