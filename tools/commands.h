// The commands of `halops`. Each returns its exit status.
#pragma once

#include "tools/cases.h"

namespace halops::tools {

struct RunFiles {
    std::string input, weights, bias, output;
    std::vector<std::string> operands;
};

int devices_command();
int check_command(const Request& request, uint32_t seed);
int explain_command(const Request& request, bool show_source);
int run_command(const Request& request, const RunFiles& files);

}  // namespace halops::tools
