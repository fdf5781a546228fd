// Making and passing on failures. Messages read "what: the value, and the rule it breaks".
#pragma once

#include <locale>
#include <sstream>
#include <string>

#include "halops/status.h"

#define HALOPS_TRY(call)                         \
    do {                                         \
        ::halops::Status try_status = (call);    \
        if (!try_status.ok()) return try_status; \
    } while (false)

// Declares `name` as a reference to the call's value, or returns its failure.
#define HALOPS_LET(name, call)                              \
    auto name##_result = (call);                            \
    if (!name##_result.ok()) return name##_result.status(); \
    auto& name = *name##_result  // NOLINT(bugprone-macro-parentheses): a declaration

namespace halops::detail {

// The app's locale must not reach kernel source or problem strings.
template <class... Parts>
std::string concat(const Parts&... parts) {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    (text << ... << parts);
    return text.str();
}

template <class... Parts>
Status invalid(const Parts&... parts) {
    return {StatusCode::invalid_argument, concat(parts...)};
}

template <class... Parts>
Status unsupported(const Parts&... parts) {
    return {StatusCode::unsupported, concat(parts...)};
}

}  // namespace halops::detail
