// What the launches that read their input through an image need of one workspace: those images, and sub-buffers.
//
// OpenCL leaves it undefined to write a buffer while an image or a sub-buffer of it is in use, even in other bytes. So
// such a launch never gets the workspace itself. Each of its values is a sub-buffer, and no two of those overlap:
//
//     workspace     |  input  |         |  output  |   operand   |
//     sub-buffers   [_________]         [__________][____________]
//     image         [_________]
#pragma once

#include "runtime/program/kernel.h"

namespace halops::detail {

// Where a run's buffers are. `bound` has an address for each bound buffer, by position, and `workspace` one for each
// part.
struct RunMemory {
    const Address *bound, *workspace;
};

// It holds the buffers that it was made for, and never changes.
class ImageViews {
public:
    static Result<std::shared_ptr<const ImageViews>> make(const OpenDevice& device, const Program& program,
                                                          const RunMemory& memory);

    bool serves(const RunMemory& memory) const;

    // The workspace's parts, each moved up to where a sub-buffer can start. All launches must use these.
    const Address* workspace() const { return aligned_parts_.data(); }
    // For a scratch buffer of a launch that reads an image.
    cl_mem sub_buffer(size_t buffer) const { return sub_buffers_[buffer].get(); }
    cl_mem image(size_t launch) const { return images_[launch].get(); }

private:
    // A part of the workspace, or a bound buffer that an image shows.
    struct Source {
        const Address* RunMemory::*list;
        size_t position;
        Address address;
        Owned<cl_mem> held;
    };

    Status hold(const RunMemory& memory, const Address* RunMemory::*list, size_t position);
    Status divide_workspace(const OpenDevice& device, const Program& program, const RunMemory& memory);

    std::vector<Source> sources_;
    std::vector<Address> aligned_parts_;
    std::vector<Owned<cl_mem>> sub_buffers_;  // By buffer.
    std::vector<Image> images_;               // By launch. They go before the sub-buffers that they show.
};

}  // namespace halops::detail
