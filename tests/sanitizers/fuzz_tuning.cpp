// A tuning file is refused, or can be written again with no entry lost.
#include "runtime/tuning/tuning_file.h"
#include "tests/sanitizers/fuzz.h"

void try_input(std::string_view input) {
    using namespace halops::detail;
    const auto entries = read_tuning(input, "input");
    if (!entries.ok()) return;
    const auto again = read_tuning(*write_tuning(*entries), "output");
    if (!again.ok() || again->size() != entries->size()) std::abort();
}
