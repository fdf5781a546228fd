#include "runtime/program/image_views.h"

#include "runtime/base/tensors.h"
#include "runtime/opencl/buffers.h"
#include "runtime/opencl/images.h"
#include "runtime/opencl/sub_buffers.h"
#include "runtime/program/memory_planner.h"

namespace halops::detail {
namespace {

// It shows the caller's buffer from its start, as far as the launch reads it.
Result<Image> image_of_tensor(const OpenDevice& device, const Launch& launch, const Address& tensor) {
    const DataType type = launch.variant->type;
    const BoundArray& input = launch.bindings.arrays.at("input");
    const int64_t end = tensor.offset_bytes + input.place.offset_bytes + Footprint{type, input.axes}.bytes();
    if (const Status fits = check_buffer_image_fits(type, end, device.info()); !fits.ok())
        return invalid("input: it is read through an image, but with its offset ", fits.message());
    return make_buffer_image(device.context(), tensor.memory, type, end / pixel_bytes(type));
}

}  // namespace

Result<std::shared_ptr<const ImageViews>> ImageViews::make(const OpenDevice& device, const Program& program,
                                                           const RunMemory& memory) {
    auto views = std::make_shared<ImageViews>();
    HALOPS_TRY(views->divide_workspace(device, program, memory));
    for (const Launch& launch : program.launches) {
        Image& image = views->images_.emplace_back();
        if (!launch.reads_image()) continue;
        const size_t index = launch.bindings.arrays.at("input").place.buffer;
        const ProgramBuffer& input = program.buffers[index];
        const bool is_bound = input.kind == ProgramBuffer::Kind::bound;
        if (is_bound) HALOPS_TRY(views->hold(memory, &RunMemory::bound, input.position));
        const DataType type = launch.variant->type;
        HALOPS_LET(made, is_bound ? image_of_tensor(device, launch, memory.bound[input.position])
                                  : make_buffer_image(device.context(), views->sub_buffer(index), type,
                                                      input.bytes / pixel_bytes(type)));
        image = made;
    }
    return std::shared_ptr<const ImageViews>(std::move(views));
}

bool ImageViews::serves(const RunMemory& memory) const {
    return std::all_of(sources_.begin(), sources_.end(),
                       [&](const Source& source) { return (memory.*source.list)[source.position] == source.address; });
}

Status ImageViews::hold(const RunMemory& memory, const Address* RunMemory::*list, size_t position) {
    const Address& address = (memory.*list)[position];
    HALOPS_LET(held, retain(address.memory));
    sources_.push_back({list, position, address, held});
    return {};
}

// A sub-buffer cannot have sub-buffers of its own. So if the workspace is one, they are cut from its parent.
Status ImageViews::divide_workspace(const OpenDevice& device, const Program& program, const RunMemory& memory) {
    std::vector<BufferInfo> parts(workspace_parts(program).size());
    for (size_t i = 0; i < parts.size(); ++i) {
        const Address& part = memory.workspace[i];
        HALOPS_TRY(hold(memory, &RunMemory::workspace, i));
        HALOPS_LET(inspected, inspect("workspace", part.memory, device.context()));
        parts[i] = inspected;
        aligned_parts_.push_back({part.memory, round_up(part.offset_bytes, device.info().sub_buffer_alignment)});
    }

    sub_buffers_.resize(program.buffers.size());
    for (const Launch& launch : program.launches) {
        if (!launch.reads_image()) continue;
        for (const auto& [name, array] : launch.bindings.arrays) {
            const ProgramBuffer& value = program.buffers[array.place.buffer];
            if (value.kind != ProgramBuffer::Kind::scratch || sub_buffers_[array.place.buffer]) continue;
            const size_t part = value.position / program.part_bytes;
            const size_t start = aligned_parts_[part].offset_bytes + value.position % program.part_bytes;
            const cl_buffer_region region{parts[part].origin + start, static_cast<size_t>(value.bytes)};
            HALOPS_LET(made, make_sub_buffer(device.info(), parts[part].allocation, region));
            sub_buffers_[array.place.buffer] = made;
        }
    }
    return {};
}

}  // namespace halops::detail
