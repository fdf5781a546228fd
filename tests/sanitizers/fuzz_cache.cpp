// However an entry is altered, it gives the binary that was stored, or nothing.
#include "runtime/opencl/cache_entry.h"
#include "tests/sanitizers/fuzz.h"

void try_input(std::string_view input) {
    using namespace halops::detail;
    const std::string binary = "a binary, a binary, and so on";
    std::string altered = *write_entry("key", binary);
    // Pairs of a place and a change, which reach past the checksums far more often than raw bytes do.
    for (size_t i = 0; i + 1 < input.size(); i += 2)
        altered[static_cast<uint8_t>(input[i]) % altered.size()] ^= input[i + 1];

    for (std::string_view bytes :
         {input, std::string_view(altered), std::string_view(altered).substr(0, input.size())}) {
        if (read_entry(bytes, "key").value_or(binary) != binary) std::abort();
        for (const auto& [name, entry] : take_entries(bytes)) {
            if (read_entry(entry, "other").has_value()) std::abort();
        }
    }
}
