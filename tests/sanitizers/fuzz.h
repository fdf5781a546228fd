#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

// Each fuzzer defines this, and aborts if a promise is broken.
void try_input(std::string_view input);

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try_input({reinterpret_cast<const char*>(data), size});
    return 0;
}
