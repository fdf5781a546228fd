#include "tools/network_trial.h"

#include "tools/failure.h"

namespace halops::tools {

NetworkTrial::NetworkTrial(Context context, Network network, const std::vector<HostArray>& inputs)
    : context_(std::move(context)), network_(std::move(network)) {
    for (const HostArray& input : inputs) {
        const Tensor tensor = arguments_.inputs.emplace_back(allocate(input.bytes.size()));
        if (!input.bytes.empty()) require(buffers_.at(tensor.memory).upload(context_.queue(), input.bytes));
    }
    for (const Graph::Port& output : network_.outputs()) arguments_.outputs.push_back(allocate(output.value.bytes()));
    arguments_.workspace = allocate(network_.workspace_bytes());
}

Tensor NetworkTrial::allocate(size_t bytes) {
    if (bytes == 0) return {};
    const Buffer buffer = require(Buffer::create(context_, bytes));
    return buffers_.emplace(buffer.handle(), buffer).first->second;
}

std::vector<HostArray> NetworkTrial::run() const {
    std::vector<Tensor> written = arguments_.outputs;
    written.push_back(arguments_.workspace);
    for (const Tensor& tensor : written) {
        if (tensor.memory == nullptr) continue;
        const Buffer& buffer = buffers_.at(tensor.memory);
        require(buffer.upload(context_.queue(), std::vector<uint8_t>(buffer.bytes(), 0xff)));
    }
    require(network_.run(context_.queue(), arguments_));
    std::vector<HostArray> outputs;
    for (const Graph::Port& port : network_.outputs()) {
        cl_mem memory = arguments_.outputs[outputs.size()].memory;
        std::vector<uint8_t>& bytes = outputs.emplace_back(port.value.type, port.value.elements()).bytes;
        if (memory != nullptr) require(buffers_.at(memory).download(context_.queue(), bytes.data(), bytes.size()));
    }
    return outputs;
}

double NetworkTrial::time(double seconds) const {
    return require(time_runs(
        context_.queue(), [&] { return network_.run(context_.queue(), arguments_); }, seconds));
}

}  // namespace halops::tools
