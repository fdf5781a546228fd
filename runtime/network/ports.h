// The checks on the tensors of a network's run. They allocate nothing unless they fail.
#pragma once

#include "halops/network.h"
#include "runtime/program/kernel.h"

namespace halops::detail {

class Ports {
public:
    Ports(const Graph& graph, size_t workspace_bytes);

    // Returns the addresses of the inputs, the outputs and the workspace, which hold until the next call.
    Result<const std::vector<Address>*> bind(const NetworkRunArgs& args, cl_context context);

private:
    struct Entry {
        std::string role;
        Footprint footprint;  // With no axes if there are no elements.
        Placement placement = {};
    };

    void add(std::string role, DataType type, int64_t elements);

    size_t inputs_, outputs_;
    std::vector<Entry> entries_;
    std::vector<Address> addresses_;
};

}  // namespace halops::detail
