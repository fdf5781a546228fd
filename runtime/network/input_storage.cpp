#include "runtime/network/input_storage.h"

#include "runtime/opencl/images.h"

namespace halops::detail {

bool prefers_images(const Target& target, InputStorage wanted) {
    return wanted == InputStorage::image || (wanted != InputStorage::buffer && target.profile->prefers_input_images);
}

InputStorage input_storage_for(const Task& task, const std::vector<Place>& places, const Program& program,
                               const Target& target, InputStorage wanted) {
    // Planning schedules that cannot win would only slow each new shape.
    const bool might_win = prefers_images(target, wanted) || !target.tuned.empty();
    if (wanted == InputStorage::buffer || !might_win) return InputStorage::buffer;

    // The image shows the whole of the input's array in the workspace, even if the input is a slice of it.
    const ProgramBuffer& input = program.buffers[places[0].buffer];
    if (input.kind != ProgramBuffer::Kind::scratch ||
        !check_buffer_image_fits(task.inputs[0].desc.type, input.bytes, target.device).ok())
        return InputStorage::buffer;

    for (size_t i = 1; i < places.size(); ++i) {
        // The caller's tensors may be in the workspace's own buffer, which such a launch must not get.
        const bool is_callers = program.buffers[places[i].buffer].kind == ProgramBuffer::Kind::bound;
        // A layer of a dense block writes into the concatenation that it reads.
        const bool writes_the_image = i >= task.inputs.size() && places[i].buffer == places[0].buffer;
        if (is_callers || writes_the_image) return InputStorage::buffer;
    }
    return target.has_sub_buffer_images() ? wanted : InputStorage::buffer;
}

}  // namespace halops::detail
