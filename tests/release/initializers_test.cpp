// The order and the defaults of every released field. A flat initializer leaves out inner braces, so it shifts when an
// inner struct grows. Those here run across only the four structs that never grow, or into a struct at the very end.
#include <tuple>

#include "support.h"

namespace halops::release {
namespace {

// The values that are expected take the types of the fields.
template <class... Fields>
void expect(const std::tuple<Fields&...>& fields, const std::tuple<std::remove_const_t<Fields>...>& values) {
    EXPECT_EQ(fields, values);
}

using std::tie;
constexpr auto kF16 = DataType::f16;
constexpr auto kNchw = Layout::nchw;
constexpr auto kTexture = WeightStorage::texture;
const TensorDesc kInput = TensorDesc::nhwc(kF16, 1, 2, 3, 4);

TEST(Initializers, OfTheStructsThatNeverGrow) {
    const auto [n, h, w, c] = Dims{1, 2, 3, 4};
    const auto [height, width] = Size2d{5, 6};
    const auto [scale, zero_point] = Quantization{0.5F, 7};
    expect(tie(n, h, w, c, height, width, scale, zero_point), {1, 2, 3, 4, 5, 6, 0.5F, 7});

    const auto [input, view, kernel, stride, dilation, padding, rounding, has_bias, order, post_ops, weights, output,
                per_channel] = ConvolutionDesc{};
    expect(tie(input.type, input.layout, input.shape, input.quantization.scale, input.quantization.zero_point),
           {DataType::f32, Layout::nhwc, {0, 0, 0, 0}, 1, 0});
    expect(tie(view.strides, view.alignment_bytes, kernel.h, stride.w, dilation.h), {{0, 0, 0, 0}, 16, 1, 1, 1});
    expect(tie(padding.top, padding.bottom, padding.left, padding.right, padding.is_same), {0, 0, 0, 0, false});
    expect(tie(rounding, has_bias, order, weights.scale, output.zero_point, per_channel),
           {Rounding::floor, true, WeightOrder::oihw, 1, 0, false});
    EXPECT_TRUE(post_ops.empty());
}

TEST(Initializers, OfTensorsAndOperands) {
    for (const View& v : {View{{1, 2, 3, 4}, 8}, View{1, 2, 3, 4, 8}})
        expect(tie(v.strides, v.alignment_bytes), {{1, 2, 3, 4}, 8});
    for (const TensorDesc& t : {TensorDesc{kF16, kNchw, {1, 2, 3, 4}, {{}, 8}, {0.5F, 7}},
                                TensorDesc{kF16, kNchw, 1, 2, 3, 4, {0, 0, 0, 0, 8}, 0.5F, 7}}) {
        expect(tie(t.type, t.layout, t.shape, t.view.alignment_bytes, t.quantization.scale, t.quantization.zero_point),
               {kF16, kNchw, {1, 2, 3, 4}, 8, 0.5F, 7});
    }
    constexpr auto kGiven = Operand::Shape::given;
    for (const Operand& o : {Operand{kGiven, {1, 2, 3, 4}, {{}, 8}, kF16, kNchw},
                             Operand{kGiven, 1, 2, 3, 4, {0, 0, 0, 0, 8}, kF16, kNchw}}) {
        expect(tie(o.shape, o.extents, o.view.alignment_bytes, o.type, o.layout),
               {kGiven, {1, 2, 3, 4}, 8, kF16, kNchw});
    }
    EXPECT_EQ(Operand{}.shape, Operand::Shape::full);
}

void expect_convolution(const ConvolutionDesc& d) {
    expect(tie(d.input.shape, d.output_view.alignment_bytes), {kInput.shape, 8});
    expect(tie(d.kernel.h, d.kernel.w, d.stride.h, d.stride.w, d.dilation.h, d.dilation.w), {2, 3, 4, 5, 6, 7});
    expect(tie(d.padding.top, d.padding.bottom, d.padding.left, d.padding.right, d.padding.is_same),
           {1, 2, 3, 4, true});
    expect(tie(d.rounding, d.has_bias, d.weight_order, d.per_channel_weights),
           {Rounding::ceil, false, WeightOrder::hwio, true});
    expect(tie(d.weight_quantization.scale, d.weight_quantization.zero_point, d.output_quantization.scale,
               d.output_quantization.zero_point),
           {0.5F, 8, 0.25F, 9});
    EXPECT_EQ(d.post_ops.at(0).kind(), PostOp::Kind::relu);
}

template <class Desc, class... Rest>
std::vector<Desc> nested_and_flat(const Rest&... rest) {
    std::vector<Desc> descs = {Desc{{kInput,
                                     {{}, 8},
                                     {2, 3},
                                     {4, 5},
                                     {6, 7},
                                     {1, 2, 3, 4, true},
                                     Rounding::ceil,
                                     false,
                                     WeightOrder::hwio,
                                     {PostOp::relu()},
                                     {0.5F, 8},
                                     {0.25F, 9},
                                     true},
                                    rest...},
                               Desc{kInput,
                                    {{}, 8},
                                    2,
                                    3,
                                    4,
                                    5,
                                    6,
                                    7,
                                    {1, 2, 3, 4, true},
                                    Rounding::ceil,
                                    false,
                                    WeightOrder::hwio,
                                    {PostOp::relu()},
                                    0.5F,
                                    8,
                                    0.25F,
                                    9,
                                    true,
                                    rest...}};
    for (const Desc& desc : descs) expect_convolution(desc);
    return descs;
}

TEST(Initializers, OfConvolutions) {
    for (const auto& d : nested_and_flat<DepthwiseConv2dDesc>(10)) EXPECT_EQ(d.multiplier, 10);
    for (const auto& d : nested_and_flat<Conv2dDesc>(10, 11)) expect(tie(d.out_channels, d.groups), {10, 11});
    for (const auto& d : nested_and_flat<SeparableConv2dDesc>(10, 11, std::vector{PostOp::abs()})) {
        expect(tie(d.out_channels, d.multiplier), {10, 11});
        EXPECT_EQ(d.mid_ops.at(0).kind(), PostOp::Kind::abs);
    }
    const Conv2dDesc conv;
    const SeparableConv2dDesc separable;
    expect(tie(conv.out_channels, conv.groups, separable.out_channels, separable.multiplier), {0, 1, 0, 1});
    EXPECT_EQ(DepthwiseConv2dDesc{}.multiplier, 1);
}

TEST(Initializers, OfTheOtherDescriptions) {
    const PostOpsDesc p{kInput, {{}, 8}, {PostOp::abs()}};
    expect(tie(p.input.shape, p.output_view.alignment_bytes), {kInput.shape, 8});
    EXPECT_EQ(p.post_ops.at(0).kind(), PostOp::Kind::abs);
    EXPECT_EQ((PostOpsDesc{kF16, kNchw, 1, 2, 3, 4}.input.shape), kInput.shape);

    const auto fields = [](const ConvertFullyConnectedWeightsDesc& d) {
        return tie(d.type, d.channels, d.height, d.width, d.outputs, d.trained, d.order, d.input_view.row_stride,
                   d.input_view.alignment_bytes, d.output_view.row_stride, d.output_view.alignment_bytes);
    };
    expect(fields({kF16, 1, 2, 3, 4, Layout::nhwc, MatrixOrder::ok, {5, 6}, 7, 8}),
           {kF16, 1, 2, 3, 4, Layout::nhwc, MatrixOrder::ok, 5, 6, 7, 8});
    expect(fields({}), {DataType::f32, 0, 0, 0, 0, kNchw, MatrixOrder::ko, 0, 16, 0, 16});
}

TEST(Initializers, OfArguments) {
    const auto fields = [](const Options& o) { return tie(o.schedule, o.storage, o.specialize); };
    expect(fields({"a", kTexture, true}), {"a", kTexture, true});
    expect(fields({}), {"", WeightStorage::automatic, false});

    cl_event event = nullptr;
    const Weights w{{&event, 1}, {&event, 2}, {&event, 3}, {&event, 4}, {&event, 5}, {event, event}, &event};
    expect(tie(w.weights.host_bytes, w.bias.host_bytes, w.pointwise_weights.host_bytes, w.pointwise_bias.host_bytes,
               w.weight_scales.host_bytes, w.wait_for, w.done),
           {1, 2, 3, 4, 5, {event, event}, &event});

    const RunArgs r{{nullptr, 1}, {nullptr, 2}, {{nullptr, 3}}, {event, event}, &event, {nullptr, 4}};
    expect(tie(r.input.offset, r.output.offset, r.operands.at(0).offset, r.wait_for, r.done, r.workspace.offset),
           {1, 2, 3, {event, event}, &event, 4});

    const ContextOptions c{1, "a", "b", [](LogLevel, const std::string&) {}, "c", std::vector<uint8_t>{2}, {Variant{}}};
    expect(tie(c.device, c.tuning_file, c.tuning_text, c.cache_folder, c.cache_bytes),
           {1, "a", "b", "c", std::vector<uint8_t>{2}});
    EXPECT_TRUE(c.log && c.variants.size() == 1);

    const TuneOptions t{2, kTexture, true, "a", [](const TuneProgress&) {}};
    expect(tie(t.seconds, t.storage, t.specialize, t.earlier), {2, kTexture, true, "a"});
    EXPECT_TRUE(t.progress);
    EXPECT_EQ(TuneOptions{}.seconds, 30);
}

TEST(Initializers, OfAnswers) {
    const Selection s{"a", "b", kTexture, "c", {{"d", kTexture, true, "e", 2}}};
    const Candidate& c = s.candidates.at(0);
    expect(tie(s.schedule, s.kernel_name, s.storage, s.storage_reason), {"a", "b", kTexture, "c"});
    expect(tie(c.schedule, c.storage, c.applicable, c.verdict, c.relative_cost), {"d", kTexture, true, "e", 2});

    const StorageChoice t{kTexture, "a", false, {kF16, 1, 2, 3}, true};
    expect(tie(t.storage, t.reason, t.texture_is_possible, t.shares_buffer), {kTexture, "a", false, true});
    expect(tie(t.image.type, t.image.width, t.image.height, t.image.row_pitch), {kF16, 1, 2, 3});
    EXPECT_EQ((StorageChoice{kTexture, "a", true, kF16, 1, 2, 3}.image.row_pitch), 3);

    const Signature g{kInput, {DataType::u8}, {{DataType::s8}}, {{"a", &Weights::bias, kF16, {1, 2}, 3}}};
    const WeightSignature& w = g.weights.at(0);
    expect(tie(g.input.type, g.output.type, g.operands.at(0).type), {kF16, DataType::u8, DataType::s8});
    expect(tie(w.name, w.place, w.type, w.shape, w.outputs), {"a", &Weights::bias, kF16, {1, 2}, 3});

    const TuneProgress p{1, "a", 2, "b"};
    expect(tie(p.problem, p.schedule, p.time_us, p.note), {1, "a", 2, "b"});
}

// Each flag is set alone, since only that shows the order of neighbouring flags.
TEST(Initializers, OfDevices) {
    for (int i = 0; i < 5; ++i) {
        const DeviceInfo d{nullptr, "a", "b",    "c", "d",    1,      i == 0, 2,  3,      4,  5,
                           6,       7,   i == 1, 8,   i == 2, i == 3, 9,      10, i == 4, 11, 12};
        expect(tie(d.id, d.name, d.platform, d.driver, d.version, d.vendor_id), {nullptr, "a", "b", "c", "d", 1});
        expect(
            tie(d.compute_units, d.max_work_group_size, d.max_work_items, d.local_memory_bytes, d.max_allocation_bytes),
            {2, 3, {4, 5, 6}, 7, 8});
        expect(tie(d.max_image_width, d.max_image_height, d.image_pitch_alignment, d.image_base_alignment),
               {9, 10, 11, 12});
        expect(tie(d.is_gpu, d.dedicated_local_memory, d.has_f32_images, d.has_f16_images, d.has_image2d_from_buffer),
               {i == 0, i == 1, i == 2, i == 3, i == 4});
    }
}

TEST(Initializers, OfVariants) {
    const auto numbers = [](const Tile& t) {
        return tie(t.kernel, t.stride, t.channels, t.columns, t.rows, t.threads, t.pixel_threads, t.slices, t.depth,
                   t.patch_columns, t.patch_rows);
    };
    const auto flags = [](const Tile& t) {
        return tie(t.local, t.row_by_row, t.aligned_input, t.aligned_output, t.compensated);
    };
    for (int i = 0; i < 5; ++i) {
        const Tile tile{1, 2, 3, 4, 5, 6, 7, 8, 9, i == 0, i == 1, i == 2, i == 3, i == 4, 10, 11};
        expect(numbers(tile), {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
        expect(flags(tile), {i == 0, i == 1, i == 2, i == 3, i == 4});
    }
    expect(numbers({}), {0, 0, 1, 1, 1, 64, 1, 1, 4, 1, 1});
    expect(flags({}), {false, false, false, false, false});

    const Variant built = builtin_variants().at(0);
    const Variant v{"a", "b", kF16, kNchw, kTexture, {3, 2}, built.call, built.metadata};
    EXPECT_STREQ(v.generator, "a");
    EXPECT_STREQ(v.schedule, "b");
    expect(tie(v.type, v.layout, v.storage, v.tile.stride, v.call, v.metadata),
           {kF16, kNchw, kTexture, 2, built.call, built.metadata});
    EXPECT_EQ((Variant{"a", "b", kF16, kNchw, kTexture, 3, 2}.tile.stride), 2);
}

}  // namespace
}  // namespace halops::release
