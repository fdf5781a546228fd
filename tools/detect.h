// Asks whether a description has a member, so that code which visits a `Problem` need not list the operators.
#pragma once

#include <type_traits>

namespace halops::tools {

// `Member` is an alias such as `PostOpsOf`, below.
template <template <class> class Member, class Desc, class = void>
inline constexpr bool kHas = false;
template <template <class> class Member, class Desc>
inline constexpr bool kHas<Member, Desc, std::void_t<Member<Desc>>> = true;

template <class Desc>
using PostOpsOf = decltype(Desc::post_ops);

}  // namespace halops::tools
