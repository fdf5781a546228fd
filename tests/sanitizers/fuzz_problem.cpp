// A problem string is refused with a message, or prints as one that reads back the same.
#include "halops/halops.h"
#include "tests/sanitizers/fuzz.h"

void try_input(std::string_view input) {
    const auto problem = halops::parse_problem(input);
    if (problem.ok() != problem.status().message().empty()) std::abort();
    if (!problem.ok()) return;
    const auto again = halops::parse_problem(to_string(*problem));
    if (!again.ok() || to_string(*again) != to_string(*problem) || !signature(*problem).ok()) std::abort();
}
