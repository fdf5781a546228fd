// The programs compiled in one context, so that layers with the same kernel text share one compile.
#pragma once

#include <mutex>
#include <unordered_map>

#include "halops/device.h"
#include "runtime/opencl/handles.h"

namespace halops::detail {

struct Program {
    std::string source;
    Owned<cl_program> handle;
};

class Programs {
public:
    // A `lasting` program stays for the context's life; any other goes with its last operator.
    Result<std::shared_ptr<const Program>> get(cl_context context, const DeviceInfo& device, std::string source,
                                               bool lasting);

private:
    std::mutex mutex_;
    std::unordered_multimap<size_t, std::weak_ptr<const Program>> by_hash_;
    std::vector<std::shared_ptr<const Program>> lasting_;
};

}  // namespace halops::detail
