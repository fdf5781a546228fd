#include "runtime/opencl/binary_cache.h"

#include <algorithm>

#include "runtime/base/errors.h"
#include "runtime/opencl/cache_entry.h"

namespace halops::detail {
namespace {

template <class Entries>
auto find_named(Entries& entries, uint64_t name) {
    return std::find_if(entries.begin(), entries.end(), [&](const auto& entry) { return entry.first == name; });
}

}  // namespace

BinaryCache::BinaryCache(const ContextOptions& options)
    : log_{options.log}, limit_(options.cache_limit_bytes), in_memory_(options.cache_bytes.has_value()) {
    if (!options.cache_folder.empty()) folder_.emplace(options.cache_folder, limit_).evict();
    if (!in_memory_) return;
    std::string_view bytes(reinterpret_cast<const char*>(options.cache_bytes->data()), options.cache_bytes->size());
    for (const auto& [name, entry] : take_entries(bytes)) remember(name, entry);
    if (!bytes.empty())
        log_(LogLevel::warning,
             concat("cache_bytes: the last ", bytes.size(), " are ignored, as they are no whole entry"));
}

std::optional<std::string> BinaryCache::find(const std::string& key) {
    const uint64_t name = name_of_key(key);
    const auto open = [&](const std::string& entry, const std::string& origin) {
        auto binary = read_entry(entry, key);
        if (binary) remember(name, entry);
        if (binary && folder_) folder_->mark_used(name);
        if (!binary && !entry.empty())
            log_(LogLevel::warning, origin + ": a cache entry is ignored, as it is damaged or for another program");
        return binary;
    };
    if (auto binary = open(recall(name), "cache_bytes"); binary || !folder_) return binary;
    return open(folder_->read(name), folder_->path_of(name));
}

void BinaryCache::keep(const std::string& key, const std::string& binary) {
    const auto entry = write_entry(key, binary);
    if (!entry || entry->size() > limit_)
        return log_(LogLevel::warning, concat("a binary of ", binary.size(), " bytes is too large to cache"));
    const uint64_t name = name_of_key(key);
    remember(name, *entry);
    if (!folder_) return;
    if (const auto error = folder_->write(name, *entry)) {
        log_(LogLevel::warning, concat(folder_->path(), ": cannot write to the cache: ", error.message()));
    }
}

std::vector<uint8_t> BinaryCache::bytes() {
    const std::lock_guard lock(mutex_);
    std::vector<uint8_t> all;
    for (const auto& [name, entry] : entries_) all.insert(all.end(), entry.begin(), entry.end());
    return all;
}

std::string BinaryCache::recall(uint64_t name) {
    const std::lock_guard lock(mutex_);
    const auto known = find_named(entries_, name);
    return known != entries_.end() ? known->second : "";
}

void BinaryCache::remember(uint64_t name, std::string_view entry) {
    if (!in_memory_ || entry.size() > limit_) return;
    const std::lock_guard lock(mutex_);
    const auto forget = [&](auto known) {
        entry_bytes_ -= known->second.size();
        entries_.erase(known);
    };
    if (const auto known = find_named(entries_, name); known != entries_.end()) forget(known);
    entries_.emplace_back(name, entry);
    entry_bytes_ += entry.size();
    while (entry_bytes_ > limit_) forget(entries_.begin());
}

}  // namespace halops::detail
