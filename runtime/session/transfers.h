// Copies between the caller's host memory and the device. Where the device has memory of its own, a result or a large
// input goes through a page-locked buffer. An input's first bytes are on the bus while the last are still being copied.
#pragma once

#include "runtime/opencl/host_buffer.h"
#include "runtime/session/copier.h"

namespace halops::detail {

// The copies are only enqueued, and the host's memory must last until `finish` or `abandon`. The functions throw
// `Error`.
class Transfers {
public:
    Transfers(std::shared_ptr<OpenDevice> device, Owned<cl_command_queue> own_queue)
        : device_(std::move(device)), own_queue_(std::move(own_queue)) {}

    void upload(cl_command_queue queue, cl_mem to, const void* from, size_t bytes, bool is_page_locked = false);
    void download(cl_command_queue queue, void* to, cl_mem from, size_t offset_bytes, size_t bytes);
    // Hands a mapped buffer to the device, until `finish` or `abandon`.
    void lend(cl_command_queue queue, std::shared_ptr<HostBuffer> buffer);

    // These wait for the queue, if a copy is pending or a buffer is lent. The second is for after a failure, and does
    // not throw.
    void finish(cl_command_queue queue);
    bool is_pending() const { return is_pending_; }
    void abandon(cl_command_queue queue) noexcept;

private:
    struct Arrival {
        void* to;
        const uint8_t* from;
        size_t bytes;
    };

    // Null if the array is better off without one.
    uint8_t* staging_for(size_t bytes);

    std::shared_ptr<OpenDevice> device_;
    Owned<cl_command_queue> own_queue_;
    Copier copier_;
    std::vector<std::unique_ptr<HostBuffer>> staging_;  // Each run takes them in this order, one for each copy.
    size_t staging_in_use_ = 0;
    std::vector<Arrival> arrivals_;
    std::vector<std::shared_ptr<HostBuffer>> lent_;
    std::vector<std::unique_lock<std::recursive_mutex>> locks_;  // Of those.
    bool is_pending_ = false;
};

}  // namespace halops::detail
