// Every released function, called as an app would call it, on problems small enough to work out on paper.
#include <algorithm>
#include <cmath>

#include "support.h"

namespace halops::release {
namespace {

constexpr auto kF32 = DataType::f32;

TEST(Api, VersionIsTheHeaders) {
    EXPECT_STREQ(version(), HALOPS_VERSION);
    EXPECT_EQ(version(), "1." + std::to_string(HALOPS_VERSION_MINOR) + "." + std::to_string(HALOPS_VERSION_PATCH));
}

TEST(Api, StatusAndResult) {
    EXPECT_TRUE(Status().ok());
    const Result<std::string> failure = Status(StatusCode::unsupported, "why");
    EXPECT_FALSE(failure.ok());
    EXPECT_EQ(failure.status().code(), StatusCode::unsupported);
    EXPECT_EQ(failure.status().message(), "why");
    Result<std::string> value = std::string("a");
    value->append("b");
    EXPECT_EQ(*value, "ab");
}

TEST(Api, TypesAndTensors) {
    const std::vector<std::pair<std::string, size_t>> types = {{"f32", 4}, {"f16", 2}, {"u8", 1},  {"s8", 1},
                                                               {"u16", 2}, {"s16", 2}, {"u32", 4}, {"s32", 4},
                                                               {"u64", 8}, {"s64", 8}, {"f64", 8}};
    for (size_t i = 0; i < types.size(); ++i) {
        const auto type = static_cast<DataType>(i);
        EXPECT_EQ(std::pair(to_string(type), size_of(type)), types[i]);
    }
    TensorDesc desc = TensorDesc::nhwc(kF32, 2, 3, 4, 5);
    EXPECT_EQ(desc.strides(), (Dims{60, 20, 5, 1}));
    EXPECT_EQ(TensorDesc::nchw(kF32, 2, 5, 3, 4).strides(), (Dims{60, 4, 1, 12}));
    desc.view.strides = {96, 32, 8, 1};
    EXPECT_EQ(desc.elements(), 120);
    EXPECT_EQ(desc.bytes(), 756U);

    const TensorDesc output = TensorDesc::nhwc(kF32, 2, 3, 4, 5);
    EXPECT_EQ(operand_desc(Operand::full(), output).shape, output.shape);
    EXPECT_EQ(operand_desc(Operand::channel(), output).shape, (Dims{1, 1, 1, 5}));
    EXPECT_EQ(operand_desc(Operand::scalar(), output).shape, (Dims{1, 1, 1, 1}));
    EXPECT_EQ(operand_desc(Operand::shaped({2, 1, 4, 1}), output).shape, (Dims{2, 1, 4, 1}));
    EXPECT_EQ(operand_desc(Operand::of(desc), output).strides(), desc.strides());
}

TEST(Api, DevicesAndContexts) {
    const std::vector<DeviceInfo> devices = must(list_devices());
    EXPECT_EQ(context().device().id, devices.at(default_device(devices)).id);
    EXPECT_EQ(must(Context::create({0})).device().name, devices[0].name);
    EXPECT_EQ(Context::create({devices.size()}).status().code(), StatusCode::no_device);
    EXPECT_EQ(must(Context::adopt(context().handle(), context().device().id)).handle(), context().handle());
    std::vector<DeviceInfo> made_up(2);
    made_up[1].is_gpu = true;
    EXPECT_EQ(default_device(made_up), 1U);
}

TEST(Api, BuffersAndArrays) {
    const Floats values = {1, 2, 3};
    const Buffer buffer = must(Buffer::create(context(), 12));
    must(buffer.upload(queue(), values.data(), buffer.bytes()));
    Floats start(2);
    must(buffer.download(queue(), start.data(), 8));
    EXPECT_EQ(start, (Floats{1, 2}));

    const Tensor from_buffer = buffer;
    const Tensor from_handle = buffer.handle();
    EXPECT_EQ(from_buffer.memory, from_handle.memory);
    const Weights arrays{values, buffer, buffer.handle(), Tensor(buffer.handle(), 1), {buffer.handle(), 2}};
    EXPECT_EQ(arrays.weights.host, values.data());
    EXPECT_EQ(arrays.weights.host_bytes, 12U);
    EXPECT_EQ(arrays.weights.type, kF32);
    EXPECT_EQ(arrays.bias.device.memory, buffer.handle());
    EXPECT_EQ(arrays.pointwise_weights.device.memory, buffer.handle());
    EXPECT_EQ(arrays.pointwise_bias.device.offset, 1U);
    EXPECT_EQ(arrays.weight_scales.device.offset, 2U);
    EXPECT_EQ(Array(std::vector<double>(1)).type, DataType::f64);
    EXPECT_EQ(Array(std::vector<int32_t>(1)).type, DataType::s32);
    EXPECT_EQ(Array(std::vector<int8_t>(1)).type, DataType::s8);
    EXPECT_EQ(Array(std::vector<uint16_t>(1)).type, std::nullopt);
}

TEST(Api, ImageFromBuffer) {
    const int64_t pitch = std::max<int64_t>(context().device().image_pitch_alignment, 1);
    const Buffer buffer = on_device(Floats(pitch * 8));
    const Result<Image> image = create_image2d_from_buffer(context(), buffer.handle(), {kF32, 1, 2, pitch});
    EXPECT_EQ(image.status().code(),
              context().device().has_image2d_from_buffer ? StatusCode::ok : StatusCode::unsupported);
}

TEST(Api, WeightStorageOnAMadeUpGpu) {
    DeviceInfo device;
    device.is_gpu = true;
    const Problem layer = problem("depthwise h=8 c=8 kernel=3");
    EXPECT_EQ(must(choose_weight_storage(layer, device)).storage, WeightStorage::buffer);
    device.has_f32_images = device.has_image2d_from_buffer = true;
    device.max_image_width = device.max_image_height = 4096;
    device.image_pitch_alignment = 16;
    const StorageChoice choice = must(choose_weight_storage(layer, device));
    EXPECT_TRUE(choice.texture_is_possible && choice.shares_buffer);
    EXPECT_EQ(choice.image.row_pitch % 16, 0);
}

TEST(Api, ProblemStringsKeepTheirKeys) {
    for (const char* line :
         {"depthwise n=2 h=9 w=8 c=4 kernel=3x1 stride=2 dilation=2 pad=0,1,2,3 multiplier=2 rounding=ceil bias=no",
          "conv h=8 c=4 out=8 groups=2 pad=valid type=f16 layout=nchw weights=hwio post=add:1x8x1x8,mul:scalar",
          "conv h=8 c=4 out=8 type=s8 weights=ohwi in_q=0.5:1 w_q=per_channel out_q=2:3",
          "separable h=8 c=4 out=8 kernel=3 pad=same mid=relu6 post=prelu:channel,clamp:-1:1 name=block",
          "fc_weights c=2 h=3 out=4 type=s64 trained=nhwc order=ok"}) {
        const std::string text = to_string(problem(line));
        EXPECT_EQ(to_string(problem(text)), text);
    }
    EXPECT_EQ(parse_problem("conv h=0").status().code(), StatusCode::invalid_argument);

    const Signature arrays = must(signature(problem("conv h=8 c=4 out=6 kernel=3 post=add:channel")));
    EXPECT_EQ(arrays.input.shape, (Dims{1, 8, 8, 4}));
    EXPECT_EQ(arrays.output.shape, (Dims{1, 6, 6, 6}));
    EXPECT_EQ(arrays.operands.at(0).shape, (Dims{1, 1, 1, 6}));
    ASSERT_EQ(arrays.weights.size(), 2U);
    EXPECT_EQ(arrays.weights[0].name, "weights");
    EXPECT_EQ(arrays.weights[0].shape, (std::vector<int64_t>{6, 4, 3, 3}));
    EXPECT_EQ(arrays.weights[1].place, &Weights::bias);
    EXPECT_EQ(arrays.weights[1].outputs, 6);
}

TEST(Api, DepthwiseWithEventsAndNewWeights) {
    DepthwiseConv2dDesc desc;
    EXPECT_EQ(DepthwiseConv2d::validate(desc).code(), StatusCode::invalid_argument);
    desc.input = TensorDesc::nhwc(kF32, 1, 1, 3, 1);
    desc.kernel = {1, 3};
    desc.padding = Padding::same();
    EXPECT_EQ(must(DepthwiseConv2d::output_desc(desc)).shape, desc.input.shape);
    std::array<cl_event, 2> events = {};
    DepthwiseConv2d layer = must(DepthwiseConv2d::create(
        context(), queue(), desc, {Floats{1, 10, 100}, Floats{0.5}, {}, {}, {}, {}, &events[0]}));
    const Buffer input = on_device(Floats{1, 2, 3});
    const Buffer output = must(Buffer::create(context(), layer.output()));
    must(layer.run(queue(), {input, output, {}, {events[0]}, &events[1]}));
    EXPECT_EQ(must(output.download<float>(queue())), (Floats{210.5, 321.5, 32.5}));
    for (cl_event event : events) EXPECT_EQ(clReleaseEvent(event), CL_SUCCESS);

    must(layer.set_weights(queue(), {on_device(Floats{0, 2, 0}), Floats{1}}));
    EXPECT_EQ(output_of(layer, Floats{1, 2, 3}), (Floats{3, 5, 7}));
    EXPECT_EQ(layer.workspace_bytes(), 0U);
    EXPECT_EQ(layer.selection().schedule, must(explain(context(), desc)).schedule);
    EXPECT_NE(layer.kernel_source().find(layer.selection().kernel_name), std::string::npos);
}

TEST(Api, ConvolutionIn8Bit) {
    Conv2dDesc desc;
    desc.input = {DataType::s8, Layout::nhwc, {1, 1, 1, 2}, {}, {0.5, 1}};
    desc.out_channels = 2;
    desc.per_channel_weights = true;
    desc.output_quantization = {0.5, -3};
    must(Conv2d::validate(desc));
    using Bytes = std::vector<int8_t>;
    const Conv2d layer = must(Conv2d::create(
        context(), queue(), desc, {Bytes{1, 2, 3, 4}, std::vector<int32_t>{2, 2}, {}, {}, Floats{0.5, 0.25}}));
    EXPECT_EQ(output_of(layer, Bytes{3, 5}), (Bytes{3, 3}));  // (2 + 8 + 2) / 2 - 3, and (6 + 16 + 2) / 4 - 3.
    desc.padding = Padding::all(1);
    EXPECT_EQ(must(Conv2d::output_desc(desc)).shape, (Dims{1, 3, 3, 2}));
}

TEST(Api, SeparableInTwoLaunches) {
    const SeparableConv2dDesc desc{{TensorDesc::nhwc(kF32, 1, 1, 1, 2)}, 1, 1, {PostOp::relu()}};
    must(SeparableConv2d::validate(desc));
    EXPECT_EQ(must(SeparableConv2d::output_desc(desc)).elements(), 1);
    const SeparableConv2d layer = must(SeparableConv2d::create(
        context(), queue(), desc, {Floats{2, -3}, Floats{1, 1}, Floats{10, 100}, Floats{5}}, {"two_launches"}));
    EXPECT_GT(layer.workspace_bytes(), 0U);
    EXPECT_EQ(output_of(layer, Floats{1, 2}), Floats{35});
}

TEST(Api, FullyConnectedWeights) {
    const ConvertFullyConnectedWeightsDesc desc{kF32, 2, 1, 3, 1};
    must(ConvertFullyConnectedWeights::validate(desc));
    EXPECT_EQ(must(ConvertFullyConnectedWeights::output_desc(desc)).bytes(), 24U);
    EXPECT_EQ(output_of(must(ConvertFullyConnectedWeights::create(context(), desc)), Floats{0, 1, 2, 3, 4, 5}),
              (Floats{0, 3, 1, 4, 2, 5}));
}

// Four steps share a chain, to save compiles. Each step changes the value, but for `identity`.
TEST(Api, EveryPostOp) {
    const auto sigmoid = [](double v) { return 1 / (1 + std::exp(-v)); };
    const double elu = 2 * std::expm1(-1);
    const double softplus = std::log1p(std::exp(elu * sigmoid(2 * elu)));
    using P = PostOp;
    const std::vector<std::pair<std::vector<PostOp>, double>> chains = {
        {{P::leaky_relu(0.25), P::abs(), P::sqrt(), P::linear(4, 1)}, 3},
        {{P::relu(), P::sigmoid(), P::square(), P::tanh(2, 3)}, 2 * std::tanh(0.75)},
        {{P::elu(2), P::swish(2), P::softplus(), P::gelu()}, softplus * (1 + std::erf(softplus / std::sqrt(2))) / 2},
        {{P::clamp(7, 8), P::relu6(), P::add(), P::identity()}, 4},
        {{P::prelu(), P::hard_swish(), P::mul()}, -10.0 / 3},
        {{P::prelu_slope()}, 2}};
    const Buffer operand = on_device(Floats{-2});
    for (const auto& [chain, expected] : chains) {
        const PostOpsDesc desc{TensorDesc::nhwc(kF32, 1, 1, 1, 1), {}, chain};
        must(PostOps::validate(desc));
        EXPECT_EQ(must(PostOps::output_desc(desc)).shape, desc.input.shape);
        const std::vector<Tensor> operands(must(signature(desc)).operands.size(), operand);
        EXPECT_NEAR(output_of(must(PostOps::create(context(), desc)), Floats{-1}, operands).at(0), expected, 1e-5)
            << to_string(desc);
    }
    EXPECT_EQ(P::clamp(7, 8).parameter(1), 8);
    EXPECT_EQ((Floats{P::tanh().parameter(0), P::tanh().parameter(1), P::elu().parameter(0), P::swish().parameter(0)}),
              Floats(4, 1));
    EXPECT_EQ(P::prelu().operand()->shape, Operand::Shape::channel);
    EXPECT_FALSE(P::relu().operand());
}

TEST(Api, TuneAndCache) {
    const Problem layer = problem("post_ops h=1 c=3 post=relu");
    ContextOptions options;
    options.cache_bytes.emplace();
    const Context first = context_with(options);
    const size_t empty = first.cache_bytes().size();
    std::vector<TuneProgress> steps;
    TuneOptions tuning;
    tuning.progress = [&](const TuneProgress& step) { steps.push_back(step); };
    options.tuning_text = must(tune(first, {layer}, tuning));
    EXPECT_GT(steps.at(0).time_us, 0);
    EXPECT_NE(options.tuning_text.find(to_string(layer)), std::string::npos);

    options.cache_bytes = first.cache_bytes();
    EXPECT_GT(options.cache_bytes->size(), empty);
    const Operator relu = must(create_operator(context_with(options), queue(), layer, {}));
    EXPECT_EQ(output_of(relu, Floats{-1, 2, 3}), (Floats{0, 2, 3}));
}

}  // namespace
}  // namespace halops::release
