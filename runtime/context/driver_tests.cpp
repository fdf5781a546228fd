#include "runtime/context/driver_tests.h"

#include <fp16.h>

#include <algorithm>
#include <atomic>

#include "runtime/base/tensors.h"
#include "runtime/context/test_kernel.h"
#include "runtime/opencl/images.h"

namespace halops::detail {
namespace {

Result<Variant> find_test(const std::vector<Variant>& variants, std::string_view schedule) {
    for (const Variant& variant : variants) {
        if (std::string_view(variant.generator) == "self_test" && variant.schedule == schedule) return variant;
    }
    return unsupported("this build has no self-test");
}

// A launch copies an image of one sub-buffer to another. Their parent is written before each of two rounds, so the
// image must start where its sub-buffer does, and keep nothing stale. OpenCL allows such an image, but PoCL refuses it.
Status test_sub_buffer_images(OpenDevice& device, const Variant& variant) {
    const size_t elements = size_t{4} * variant.tile.threads;
    const auto part_bytes = static_cast<size_t>(round_up(4 * elements, device.info().sub_buffer_alignment));
    const cl_buffer_region second{part_bytes, part_bytes}, third{2 * part_bytes, part_bytes};
    HALOPS_LET(whole, HALOPS_MAKE(clCreateBuffer, device.context(), CL_MEM_READ_WRITE, 3 * part_bytes, nullptr));
    HALOPS_LET(input, HALOPS_MAKE(clCreateSubBuffer, whole.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &second));
    HALOPS_LET(output, HALOPS_MAKE(clCreateSubBuffer, whole.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &third));
    HALOPS_LET(image, make_buffer_image(device.context(), input.get(), variant.type, variant.tile.threads));
    HALOPS_LET(kernel, compile_test(device, variant));
    HALOPS_LET(queue, HALOPS_MAKE(clCreateCommandQueue, device.context(), device.info().id, 0));

    const auto turn = device.take_turn();
    for (const size_t first : {1, 100}) {
        Registers floats;
        std::vector<uint16_t> halves;
        for (size_t i = first; i < first + elements; ++i) {
            floats.push_back(fp32_to_bits(static_cast<float>(i)));
            halves.push_back(fp16_ieee_from_fp32_value(static_cast<float>(i)));
        }
        const void* stored = variant.type == DataType::f16 ? static_cast<const void*>(halves.data()) : floats.data();
        HALOPS_CL(clEnqueueWriteBuffer, queue.get(), whole.get(), CL_TRUE, second.origin,
                  elements * size_of(variant.type), stored, 0, nullptr, nullptr);
        HALOPS_TRY(kernel->submit(from_and_to(input, output), image.get(), [&](const NDRange& launch) {
            return enqueue_launch(queue.get(), launch, {}, nullptr);
        }));
        HALOPS_LET(all, read_words(queue.get(), whole.get(), 3 * part_bytes / 4));
        if (!std::equal(floats.begin(), floats.end(), &all[third.origin / 4]))
            return unsupported("one shows other values than its buffer has");
    }
    return {};
}

// The second launch reads what the first wrote. Both are of one kernel, so the driver must have kept each one's
// arguments.
Result<Registers> run_two_launches(OpenDevice& device, Kernel& kernel, bool is_recorded) {
    Registers operands = operands_for(Instruction::dot, kernel.group_items()), zeros(operands.size());
    HALOPS_LET(queue, HALOPS_MAKE(clCreateCommandQueue, device.context(), device.info().id, 0));
    HALOPS_LET(input, buffer_with(device, operands));
    HALOPS_LET(between, buffer_with(device, zeros));
    HALOPS_LET(output, buffer_with(device, zeros));
    HALOPS_LET(commands, is_recorded ? CommandBuffer::start(device, queue.get()) : std::unique_ptr<CommandBuffer>());
    const auto take = [&, &queue = queue, &commands = commands](const NDRange& launch) {
        return is_recorded ? commands->add(launch) : enqueue_launch(queue.get(), launch, {}, nullptr);
    };
    HALOPS_TRY(kernel.submit(from_and_to(input, between), nullptr, take));
    HALOPS_TRY(kernel.submit(from_and_to(between, output), nullptr, take));
    if (is_recorded) {
        HALOPS_TRY(commands->finish());
        HALOPS_TRY(commands->enqueue());
    }
    return read_words(queue.get(), output.get(), zeros.size());
}

Status test_command_buffers(OpenDevice& device, const Variant& variant) {
    HALOPS_LET(kernel, compile_test(device, variant));
    HALOPS_LET(expected, run_two_launches(device, *kernel, false));
    HALOPS_LET(results, run_two_launches(device, *kernel, true));
    return results == expected ? Status() : unsupported("a recorded run's results differ from a plain one's");
}

// No lock is held while testing, as that may call the app's log. `otherwise` starts its line for a failure.
std::function<bool()> tested_once(Status (*test)(OpenDevice&, const Variant&),
                                  const std::shared_ptr<OpenDevice>& device, const Result<Variant>& variant,
                                  const Log& log, const char* otherwise) {
    enum Outcome { untried, passed, failed };
    return [=, outcome = std::make_shared<std::atomic<Outcome>>(untried)] {
        if (*outcome == untried) {
            const Status tried = variant.ok() ? test(*device, *variant) : variant.status();
            if (!tried.ok()) log(LogLevel::debug, otherwise + tried.message());
            *outcome = tried.ok() ? passed : failed;
        }
        return *outcome == passed;
    };
}

}  // namespace

std::function<bool()> tested_sub_buffer_images(const std::shared_ptr<OpenDevice>& device,
                                               const std::vector<Variant>& variants, const Log& log) {
    return tested_once(test_sub_buffer_images, device, find_test(variants, "image"), log,
                       "images of sub-buffers are not used: ");
}

std::function<bool()> tested_command_buffers(const std::shared_ptr<OpenDevice>& device,
                                             const std::vector<Variant>& variants, const Log& log) {
    if (!CommandBuffer::is_claimed_by(device->info())) return [] { return false; };
    return tested_once(test_command_buffers, device, find_test(variants, "general"), log, "runs are not replayed: ");
}

}  // namespace halops::detail
