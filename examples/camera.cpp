// From an ONNX classifier and a camera's NV21 frame to a class: camera model.onnx frame.nv21 WIDTH HEIGHT
#include <halops/halops.h>
#include <halops/onnx.h>

#include <algorithm>
#include <fstream>
#include <iostream>

void check(const halops::Status& status) {
    if (!status.ok()) throw std::runtime_error(status.message());
}
template <class T>
T check(halops::Result<T> result) {
    check(result.status());
    return *std::move(result);
}

int main(int argc, char** argv) try {
    if (argc != 5) throw std::runtime_error("usage: camera model.onnx frame.nv21 WIDTH HEIGHT");
    const auto context = check(halops::Context::create());
    cl_command_queue queue = context.queue();
    const auto network = check(halops::Network::create(context, queue, check(halops::onnx::load(argv[1]))));
    const halops::TensorDesc image = network.inputs().at(0).value.tensor(halops::Layout::nchw);

    halops::ImageInputDesc desc{{halops::PixelFormat::nv21, std::stoi(argv[4]), std::stoi(argv[3])}};
    desc.size = {image.shape.h, image.shape.w};
    desc.mean = {123.675F, 116.28F, 103.53F};  // ImageNet's
    desc.deviation = {58.395F, 57.12F, 57.375F};
    desc.output_layout = halops::Layout::nchw;
    const auto prepare = check(halops::ImageInput::create(context, desc));
    const size_t luma = desc.frame.height * desc.frame.width;
    std::vector<char> pixels(luma * 3 / 2);
    const auto buffer = [&](size_t bytes) {
        return check(halops::Buffer::create(context, std::max<size_t>(bytes, 1)));
    };
    const auto frame = buffer(pixels.size()), input = buffer(image.bytes());
    const auto scores = buffer(network.outputs().at(0).value.bytes()), workspace = buffer(network.workspace_bytes());

    // An app repeats the rest for each frame.
    if (!std::ifstream(argv[2], std::ios::binary).read(pixels.data(), pixels.size()))
        throw std::runtime_error("no whole frame");
    check(frame.upload(queue, pixels));
    check(prepare.run(queue, {frame, input, {{frame.handle(), luma}}}));
    check(network.run(queue, {{input}, {scores}, workspace}));
    const std::vector<float> result = check(scores.download<float>(queue));
    std::cout << "class " << std::max_element(result.begin(), result.end()) - result.begin() << "\n";
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
