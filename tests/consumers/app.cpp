// An app that knows only the installed API. Built with VARIANTS, it also brings a schedule of its own. Built with
// CALLS_OPENCL, it calls OpenCL through whatever linking halops gave it.
#include <halops/halops.h>

#include <iostream>
#include <stdexcept>

#ifdef VARIANTS
#include VARIANTS
#endif

namespace {

template <class T>
T value_of(halops::Result<T> result) {
    if (!result.ok()) throw std::runtime_error(result.status().message());
    return *result;
}

}  // namespace

int main() try {
    halops::ContextOptions settings;
    halops::Options options;
#ifdef VARIANTS
    settings.variants = my_variants();
    options.schedule = "my_3x3";
#endif
    const halops::Context context = value_of(halops::Context::create(settings));

    halops::DepthwiseConv2dDesc desc;
    desc.input = halops::TensorDesc::nhwc(halops::DataType::f32, 1, 2, 2, 4);
    desc.kernel = {3, 3};
    desc.padding = halops::Padding::same();
    const std::vector<float> weights(36, 2), bias(4, 1);
    const auto layer =
        value_of(halops::DepthwiseConv2d::create(context, context.queue(), desc, {weights, bias}, options));
    const halops::Buffer in = value_of(halops::Buffer::create(context, desc.input));
    const halops::Buffer out = value_of(halops::Buffer::create(context, layer.output()));
    if (!in.upload(context.queue(), std::vector<float>(16, 3)).ok() || !layer.run(context.queue(), {in, out}).ok())
        return 1;

#ifdef CALLS_OPENCL
    if (clFinish(context.queue()) != CL_SUCCESS) return 1;
#endif
    // Standard libraries differ most in how they read and print floats.
    const std::string line = "post_ops h=1 c=1 post=clamp:-inf:0.1,linear:1e-05:3.4028235e+38";
    if (halops::to_string(value_of(halops::parse_problem(line))) != line) return 1;

    std::cout << "halops " << halops::version() << " ran " << layer.selection().schedule << "\n";
    return value_of(out.download<float>(context.queue())) == std::vector<float>(16, 4 * 3 * 2 + 1) ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
