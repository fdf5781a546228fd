#include "runtime/opencl/sub_buffers.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/opencl/open_device.h"

namespace halops::detail {
namespace {

Result<Owned<cl_mem>> create_sub_buffer(cl_mem allocation, const cl_buffer_region& region) {
    return HALOPS_MAKE(clCreateSubBuffer, allocation, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

// One allocation's sub-buffers. A region is made only once, which bounds their number.
class SubBufferStack {
public:
    explicit SubBufferStack(cl_mem allocation) : allocation_(allocation) {}
    SubBufferStack(const SubBufferStack&) = delete;
    SubBufferStack& operator=(const SubBufferStack&) = delete;
    ~SubBufferStack() {
        while (!oldest_first_.empty()) oldest_first_.pop_back();
    }

    bool is_of(cl_mem allocation) const { return allocation == allocation_; }

    Result<cl_mem> find_or_make(const cl_buffer_region& region) {
        cl_mem& known = by_region_[{region.origin, region.size}];
        if (known != nullptr) return known;
        HALOPS_LET(made, create_sub_buffer(allocation_, region));
        return known = oldest_first_.emplace_back(made).get();
    }

private:
    cl_mem allocation_;
    std::vector<Owned<cl_mem>> oldest_first_;
    std::map<std::pair<size_t, size_t>, cl_mem> by_region_;
};

}  // namespace

Result<Owned<cl_mem>> make_sub_buffer(const DeviceInfo& device, cl_mem allocation, const cl_buffer_region& region) {
    if (device.vendor_id != kNvidia) return create_sub_buffer(allocation, region);

    static std::mutex mutex;
    static std::vector<std::weak_ptr<SubBufferStack>> stacks;
    const std::lock_guard lock(mutex);
    stacks.erase(std::remove_if(stacks.begin(), stacks.end(), [](const auto& one) { return one.expired(); }),
                 stacks.end());
    std::shared_ptr<SubBufferStack> stack;
    for (const auto& known : stacks) {
        if (auto other = known.lock(); other && other->is_of(allocation)) stack = std::move(other);
    }
    if (!stack) stacks.push_back(stack = std::make_shared<SubBufferStack>(allocation));
    HALOPS_LET(handle, stack->find_or_make(region));
    return Owned<cl_mem>(stack, handle);
}

}  // namespace halops::detail
