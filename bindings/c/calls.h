// What every C call does with its arguments and its failures.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "bindings/c/handles.h"
#include "halops/c.h"
#include "halops/halops.h"

namespace halops::c {

using Contexts = Handles<halops_context, const Context>;

// Thrown inside a call, and returned from it.
struct Failure {
    int32_t code;
    std::string message;
};

halops_status* status_for_current_exception() noexcept;

template <class Work>
halops_status* guarded(const Work& work) noexcept {
    try {
        work();
        return nullptr;
    } catch (...) {
        return status_for_current_exception();
    }
}

inline void check(const Status& status) {
    if (!status.ok()) throw Failure{static_cast<int32_t>(status.code()), status.message()};
}

template <class T>
T check(Result<T> result) {
    check(result.status());
    return std::move(*result);
}

[[noreturn]] inline void refuse(const std::string& message) {
    throw Failure{HALOPS_INVALID_ARGUMENT, message};
}

template <class T>
T* not_null(const char* role, T* pointer) {
    if (pointer == nullptr) refuse(role + std::string(": it is null"));
    return pointer;
}

template <class Table, class Handle>
auto live(const char* role, const Handle* handle) {
    auto object = Table::find(not_null(role, handle));
    if (!object) refuse(role + std::string(": it was released, or is no such handle"));
    return object;
}

template <class T>
struct Span {
    Span(const char* role, const T* first, size_t count)
        : first(count == 0 ? first : not_null(role, first)), count(count) {}
    const T* begin() const { return first; }
    const T* end() const { return first + count; }

    const T* first;
    size_t count;
};

// The caller's struct, from any release. Fields that it lacks are zero, and those that we lack must be.
template <class Struct>
Struct read_sized(const char* role, const Struct* given) {
    Struct whole{};
    if (given == nullptr) return whole;
    constexpr size_t kMostBytes = 4096;
    if (given->size < sizeof(size_t) || given->size > kMostBytes || given->size % sizeof(int32_t) != 0)
        refuse(role + std::string(": its size is ") + std::to_string(given->size) + "; set it to the struct's sizeof");
    const auto* bytes = reinterpret_cast<const unsigned char*>(given);
    const size_t known = std::min(given->size, sizeof whole);
    if (std::any_of(bytes + known, bytes + given->size, [](unsigned char byte) { return byte != 0; }))
        throw Failure{HALOPS_UNSUPPORTED, role + std::string(": it sets a field of a later release")};
    std::memcpy(&whole, given, known);
    return whole;
}

template <class Table, class Handle>
int32_t release(const Handle* handle) noexcept {
    return handle == nullptr || Table::remove(handle) ? HALOPS_OK : HALOPS_INVALID_ARGUMENT;
}

}  // namespace halops::c
