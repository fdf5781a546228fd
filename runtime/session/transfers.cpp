#include "runtime/session/transfers.h"

namespace halops::detail {
namespace {

Status write(cl_command_queue queue, cl_mem to, size_t offset, const void* from, size_t bytes) {
    HALOPS_CL(clEnqueueWriteBuffer, queue, to, CL_FALSE, offset, bytes, from, 0, nullptr, nullptr);
    return {};
}

}  // namespace

uint8_t* Transfers::staging_for(size_t bytes) {
    // Page-locked memory is scarce, so the very largest arrays go without.
    constexpr size_t kMost = 256 << 20;
    if (device_->info().shares_host_memory || bytes > kMost) return nullptr;
    if (staging_in_use_ == staging_.size()) staging_.emplace_back();
    std::unique_ptr<HostBuffer>& buffer = staging_[staging_in_use_++];
    if (!buffer || buffer->bytes() < bytes) {
        const size_t spare = std::exchange(buffer, nullptr) ? bytes / 8 : 0;
        buffer = std::make_unique<HostBuffer>(device_, own_queue_,
                                              std::min<uint64_t>(bytes + spare, device_->info().max_allocation_bytes));
    }
    return buffer->data();
}

void Transfers::upload(cl_command_queue queue, cl_mem to, const void* from, size_t bytes, bool is_page_locked) {
    is_pending_ = true;
    if (bytes == 0) return;
    // The driver sends a small array along with the command.
    constexpr size_t kLeastStaged = 64 << 10;
    uint8_t* staging = is_page_locked || bytes < kLeastStaged ? nullptr : staging_for(bytes);
    if (staging == nullptr) return write(queue, to, 0, from, bytes).check();
    // Each piece costs an enqueue, and the last one is not overlapped.
    const size_t least_piece = std::max<size_t>(bytes / 6, 512 << 10);
    size_t sent = 0;
    cl_int code = CL_SUCCESS;
    copier_.copy(staging, from, bytes, [&](size_t arrived) {
        if (code != CL_SUCCESS || (arrived < bytes && arrived - sent < least_piece)) return;
        code = clEnqueueWriteBuffer(queue, to, CL_FALSE, sent, arrived - sent, staging + sent, 0, nullptr, nullptr);
        if (code == CL_SUCCESS) code = clFlush(queue);
        sent = arrived;
    });
    check(code, "clEnqueueWriteBuffer").check();
}

void Transfers::download(cl_command_queue queue, void* to, cl_mem from, size_t offset_bytes, size_t bytes) {
    is_pending_ = true;
    if (bytes == 0) return;
    // However small it is, a read into ordinary memory takes about 25 us longer on an H100 under driver 580.
    uint8_t* staging = staging_for(bytes);
    if (staging != nullptr) arrivals_.push_back({to, staging, bytes});
    check(clEnqueueReadBuffer(queue, from, CL_FALSE, offset_bytes, bytes, staging != nullptr ? staging : to, 0, nullptr,
                              nullptr),
          "clEnqueueReadBuffer")
        .check();
}

void Transfers::lend(cl_command_queue queue, std::shared_ptr<HostBuffer> buffer) {
    is_pending_ = true;
    locks_.push_back(lent_.emplace_back(std::move(buffer))->lock());
    lent_.back()->unmap(queue);
}

void Transfers::finish(cl_command_queue queue) {
    if (!is_pending_) return;
    check(clFinish(queue), "clFinish").check();
    for (const auto& [to, from, bytes] : arrivals_) copier_.copy(to, from, bytes);
    for (const std::shared_ptr<HostBuffer>& buffer : lent_) buffer->map();
    arrivals_.clear();
    locks_.clear();
    lent_.clear();
    staging_in_use_ = 0;
    is_pending_ = false;
}

void Transfers::abandon(cl_command_queue queue) noexcept {
    arrivals_.clear();
    try {
        finish(queue);
    } catch (const std::exception&) {
        // The first failure is the one to report. The next run maps what is still lent.
        locks_.clear();
    }
}

}  // namespace halops::detail
