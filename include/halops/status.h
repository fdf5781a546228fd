// How every call reports failure. The library neither throws nor aborts on bad input.
#pragma once

#include <optional>
#include <string>
#include <utility>

#define HALOPS_API __attribute__((visibility("default")))

namespace halops {

enum class StatusCode {
    ok,
    invalid_argument,  ///< The request breaks a rule, and would on any device.
    unsupported,       ///< The request is legal, but this build or this device cannot run it.
    no_device,         ///< There is no such OpenCL device.
    opencl_failure,    ///< The driver failed; the message has the call and its error code.
    out_of_memory,     ///< The host ran out of memory. Nothing was changed.
};

/// Success, or a failure whose message names the value and the rule it breaks.
class [[nodiscard]] Status {
public:
    Status() = default;
    Status(StatusCode code, std::string message) : code_(code), message_(std::move(message)) {}

    bool ok() const { return code_ == StatusCode::ok; }
    StatusCode code() const { return code_; }
    const std::string& message() const { return message_; }

private:
    StatusCode code_ = StatusCode::ok;
    std::string message_;
};

/// A value, or the failure that prevented it. Dereference it only if `ok()`.
template <class T>
class [[nodiscard]] Result {
public:
    Result(T value) : value_(std::move(value)) {}
    Result(Status failure) : status_(std::move(failure)) {}

    bool ok() const { return value_.has_value(); }
    const Status& status() const { return status_; }

    T& operator*() & { return *value_; }
    const T& operator*() const& { return *value_; }
    T operator*() && { return std::move(*value_); }
    T* operator->() { return &*value_; }
    const T* operator->() const { return &*value_; }

private:
    std::optional<T> value_;
    Status status_;
};

}  // namespace halops
