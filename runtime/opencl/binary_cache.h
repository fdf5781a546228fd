// Program binaries that outlive a process, in a folder or as bytes. No fault here is a failure: it costs a compile.
#pragma once

#include <map>
#include <mutex>

#include "runtime/base/log.h"

namespace halops::detail {

class BinaryCache {
public:
    explicit BinaryCache(const ContextOptions& options);

    bool is_on() const { return in_memory_ || !folder_.empty(); }
    std::optional<std::string> find(const std::string& key);
    void keep(const std::string& key, const std::string& binary);
    std::vector<uint8_t> bytes();

private:
    std::string path_of(uint64_t name) const;
    void remember(uint64_t name, const std::string& entry);

    Log log_;
    std::string folder_;
    bool in_memory_;
    std::mutex mutex_;  // Guards entries_.
    std::map<uint64_t, std::string> entries_;
};

}  // namespace halops::detail
