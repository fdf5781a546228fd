// An app that reads a model from memory, with none of protobuf's headers.
#include <halops/halops.h>
#include <halops/onnx.h>

int main() {
    // y = Relu(x) in opset 13, where x is a float tensor of any shape.
    const std::string model =
        "\x3a\x1e\x0a\x0c\x0a\x01x\x12\x01y\x22\x04Relu\x5a\x09\x0a\x01x\x12\x04\x0a\x02\x08\x01"
        "\x62\x03\x0a\x01y\x42\x02\x10\x0d";
    const auto graph = halops::onnx::load_bytes(model.data(), model.size(), {{"x", {2}}});
    const auto context = halops::Context::create();
    if (!graph.ok() || !context.ok()) return 1;
    cl_command_queue queue = context->queue();
    const auto network = halops::Network::create(*context, queue, *graph);
    const auto x = halops::Buffer::create(*context, 8), y = halops::Buffer::create(*context, 8);
    if (!network.ok() || !x->upload(queue, std::vector<float>{-1, 2}).ok() || !network->run(queue, {{*x}, {*y}}).ok())
        return 2;
    return *y->download<float>(queue) == std::vector<float>{0, 2} ? 0 : 3;
}
