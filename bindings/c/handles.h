// A handle is a number that is never used again, so one that was released, or is of another kind, can always be told.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace halops::c {

// The first numbers are kept for statuses that must need no memory.
constexpr uintptr_t kFirstHandle = 16;

inline uintptr_t next_number() {
    static std::atomic<uintptr_t> next = kFirstHandle;
    return next++;
}

template <class Handle>
Handle* as_handle(uintptr_t number) {
    return reinterpret_cast<Handle*>(number);  // NOLINT(performance-no-int-to-ptr): it is never followed
}

template <class Handle, class Object>
class Handles {
public:
    static Handle* add(std::shared_ptr<Object> object) {
        const std::lock_guard lock(all().mutex_);
        auto* handle = as_handle<Handle>(next_number());
        all().objects_.emplace(handle, std::move(object));
        return handle;
    }

    // Null if there is none. The object lives on through a call, even if another thread releases its handle.
    static std::shared_ptr<Object> find(const Handle* handle) {
        const std::lock_guard lock(all().mutex_);
        const auto found = all().objects_.find(handle);
        return found == all().objects_.end() ? nullptr : found->second;
    }

    // Returns whether there was one. Its object goes outside the lock, as a context then waits for its queue.
    static bool remove(const Handle* handle) {
        const std::shared_ptr<Object> last = find(handle);
        const std::lock_guard lock(all().mutex_);
        return all().objects_.erase(handle) != 0;
    }

private:
    // It is never destroyed: an app may release a handle as it exits, when the driver may already be gone.
    static Handles& all() {
        alignas(Handles) static unsigned char room[sizeof(Handles)];
        static auto* const kAll = new (room) Handles;
        return *kAll;
    }

    std::mutex mutex_;
    std::map<const Handle*, std::shared_ptr<Object>> objects_;
};

}  // namespace halops::c
