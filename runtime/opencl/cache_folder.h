// The program cache's entries as files, one each. A file's modification time is when it was last used. Processes share
// a folder without a lock: each step is atomic, and losing a race costs at most a compile.
#pragma once

#include <cstdint>
#include <string>
#include <system_error>

namespace halops::detail {

class CacheFolder {
public:
    CacheFolder(std::string path, uint64_t limit) : path_(std::move(path)), limit_(limit) {}

    const std::string& path() const { return path_; }
    std::string path_of(uint64_t name) const;

    // Empty if there is no such file, or it cannot be an entry.
    std::string read(uint64_t name) const;
    std::error_code write(uint64_t name, const std::string& entry) const;
    void mark_used(uint64_t name) const;

    // Removes entries, starting with the one used longest ago, until the rest are within the limit.
    void evict(const std::string& spared_path = {}) const;

private:
    std::string path_;
    uint64_t limit_;
};

}  // namespace halops::detail
