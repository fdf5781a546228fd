// Program binaries that outlive a process, in a folder or as bytes. No fault here is a failure: it costs a compile.
#pragma once

#include <list>
#include <mutex>

#include "runtime/base/log.h"
#include "runtime/opencl/cache_folder.h"

namespace halops::detail {

class BinaryCache {
public:
    explicit BinaryCache(const ContextOptions& options);

    bool is_on() const { return in_memory_ || folder_; }
    std::optional<std::string> find(const std::string& key);
    void keep(const std::string& key, const std::string& binary);
    std::vector<uint8_t> bytes();

private:
    std::string recall(uint64_t name);
    // Makes it the last to be evicted.
    void remember(uint64_t name, std::string_view entry);

    Log log_;
    uint64_t limit_;
    std::optional<CacheFolder> folder_;
    bool in_memory_;
    std::mutex mutex_;                                     // Guards the rest.
    std::list<std::pair<uint64_t, std::string>> entries_;  // With their names, in the order of their last use.
    uint64_t entry_bytes_ = 0;
};

}  // namespace halops::detail
