#include "runtime/opencl/binary_cache.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "runtime/base/errors.h"
#include "runtime/opencl/cache_entry.h"

namespace halops::detail {
namespace {

namespace fs = std::filesystem;

// Empty if there is no such file, or it cannot be an entry.
std::string read_file(const std::string& path) {
    std::error_code error;
    const auto size = fs::file_size(path, error);
    if (error || size > 2 * kEntryLimit) return {};
    std::string bytes(size, '\0');
    bytes.resize(std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size)).gcount());
    return bytes;
}

// Through a file of its own and a rename, so that another process sees the old entry or the new one.
std::error_code write_file(const std::string& path, const std::string& bytes) {
    std::error_code error;
    fs::create_directories(fs::path(path).parent_path(), error);
    if (error) return error;
    std::string draft = path + ".XXXXXX";
    const int descriptor = mkstemp(draft.data());
    if (descriptor < 0) return {errno, std::generic_category()};
    close(descriptor);
    const bool written = !std::ofstream(draft, std::ios::binary)
                              .write(bytes.data(), static_cast<std::streamsize>(bytes.size()))
                              .flush()
                              .fail();
    if (written && std::rename(draft.c_str(), path.c_str()) == 0) return {};
    error.assign(errno, std::generic_category());
    unlink(draft.c_str());
    return error;
}

}  // namespace

BinaryCache::BinaryCache(const ContextOptions& options)
    : log_{options.log}, folder_(options.cache_folder), in_memory_(options.cache_bytes.has_value()) {
    if (!in_memory_) return;
    std::string_view bytes(reinterpret_cast<const char*>(options.cache_bytes->data()), options.cache_bytes->size());
    for (const auto& [name, entry] : take_entries(bytes)) entries_[name] = entry;
    if (!bytes.empty())
        log_(LogLevel::warning,
             concat("cache_bytes: the last ", bytes.size(), " are ignored, as they are no whole entry"));
}

std::optional<std::string> BinaryCache::find(const std::string& key) {
    const uint64_t name = name_of_key(key);
    const auto open = [&](const std::string& entry, const std::string& origin) {
        auto binary = read_entry(entry, key);
        if (binary) remember(name, entry);
        if (!binary && !entry.empty())
            log_(LogLevel::warning, origin + ": a cache entry is ignored, as it is damaged or for another program");
        return binary;
    };
    std::unique_lock lock(mutex_);
    const auto known = entries_.find(name);
    const std::string entry = known != entries_.end() ? known->second : "";
    lock.unlock();
    if (auto binary = open(entry, "cache_bytes"); binary || folder_.empty()) return binary;
    return open(read_file(path_of(name)), path_of(name));
}

void BinaryCache::keep(const std::string& key, const std::string& binary) {
    const auto entry = write_entry(key, binary);
    if (!entry) return log_(LogLevel::warning, concat("a binary of ", binary.size(), " bytes is too large to cache"));
    const uint64_t name = name_of_key(key);
    remember(name, *entry);
    if (folder_.empty()) return;
    if (const auto error = write_file(path_of(name), *entry)) {
        log_(LogLevel::warning, concat(folder_, ": cannot write to the cache: ", error.message()));
    }
}

std::vector<uint8_t> BinaryCache::bytes() {
    const std::lock_guard lock(mutex_);
    std::vector<uint8_t> all;
    for (const auto& [name, entry] : entries_) all.insert(all.end(), entry.begin(), entry.end());
    return all;
}

std::string BinaryCache::path_of(uint64_t name) const {
    return concat(folder_, "/", in_hexadecimal(name), ".halops");
}

void BinaryCache::remember(uint64_t name, const std::string& entry) {
    const std::lock_guard lock(mutex_);
    if (in_memory_) entries_[name] = entry;
}

}  // namespace halops::detail
