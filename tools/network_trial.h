// A network on the device, with its tensors.
#pragma once

#include <map>

#include "tools/host_array.h"

namespace halops::tools {

class NetworkTrial {
public:
    NetworkTrial(Context context, Network network, const std::vector<HostArray>& inputs);

    const Network& network() const { return network_; }
    const NetworkRunArgs& arguments() const { return arguments_; }

    // Fills the workspace and the outputs with NaN, runs, and returns the outputs.
    std::vector<HostArray> run() const;
    // Microseconds for one run.
    double time(double seconds) const;

private:
    Tensor allocate(size_t bytes);

    Context context_;
    Network network_;
    std::map<cl_mem, Buffer> buffers_;
    NetworkRunArgs arguments_;
};

}  // namespace halops::tools
