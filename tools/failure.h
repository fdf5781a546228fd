// The tools, unlike the library, use exceptions: one handler in `main` turns them into a message and an exit status.
#pragma once

#include <stdexcept>
#include <utility>

#include "halops/status.h"

namespace halops::tools {

struct BadInput : std::runtime_error {
    using std::runtime_error::runtime_error;
};

inline void require(const Status& status) {
    if (status.ok()) return;
    if (status.code() == StatusCode::invalid_argument || status.code() == StatusCode::unsupported) {
        throw BadInput(status.message());
    }
    throw std::runtime_error(status.message());
}

template <class T>
T require(Result<T> result) {
    require(result.status());
    return std::move(*result);
}

}  // namespace halops::tools
