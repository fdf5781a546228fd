#pragma once

#include "halops/context.h"

namespace halops::detail {

// The caller's log callback, if there is one.
struct Log {
    std::function<void(LogLevel, const std::string&)> callback;

    void operator()(LogLevel level, const std::string& message) const {
        if (callback) callback(level, message);
    }
};

}  // namespace halops::detail
