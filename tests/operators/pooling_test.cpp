// Pooling's rules, with values worked out by hand.
#include <cmath>

#include "tests/support.h"

namespace halops::tests {
namespace {

using Values = std::vector<double>;

// The reference and each schedule must give `wanted`. Each value is repeated over four channels, for the vectors.
void expect_pools(const std::string& keys, const Values& input, const Values& wanted) {
    SCOPED_TRACE(keys);
    const Problem layer = problem("pool c=4 " + keys);
    const auto in_fours = [](const Values& values) {
        Values repeated;
        for (const double value : values) repeated.insert(repeated.end(), 4, value);
        return repeated;
    };
    Sample data;
    data.input = {require(signature(layer)).input.type, in_fours(input)};
    Trial trial(context(), layer, data);
    const auto is_wanted = testing::Pointwise(testing::NanSensitiveDoubleEq(), in_fours(wanted));
    EXPECT_THAT(trial.reference().values(), is_wanted);
    ASSERT_GE(applicable_schedules(layer).size(), 2);
    for (const std::string& schedule : applicable_schedules(layer))
        EXPECT_THAT(trial.run(trial.create({schedule})).values(), is_wanted) << schedule;
}

TEST(Pooling, GivesTheTextbookValues) {
    const Values image = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    expect_pools("kind=max h=3 kernel=2", image, {5, 6, 8, 9});
    expect_pools("kind=average h=3 kernel=2", image, {3, 4, 6, 7});
    expect_pools("kind=max h=3 global=yes", image, {9});
    expect_pools("kind=average h=3 global=yes", image, {5});
    expect_pools("kind=average h=3 kernel=1x2 dilation=2", image, {2, 5, 8});
}

TEST(Pooling, PaddingNeverWinsAMaximum) {
    expect_pools("kind=max h=1 w=3 kernel=3 pad=1", {-3, -5, -HUGE_VAL}, {-3, -3, -5});
    expect_pools("kind=max h=1 w=1 kernel=3 pad=1", {-HUGE_VAL}, {-HUGE_VAL});
    expect_pools("kind=max h=1 w=2 kernel=2 pad=same type=s8 in_q=0.5:7", {-100, -128}, {-100, -128});
}

TEST(Pooling, AnAverageCountsStatedPaddingOnRequestButNeverTheOverhang) {
    const std::string row = "kind=average h=1 w=4 kernel=1x3 stride=1x2 pad=0,0,1,1 rounding=ceil";
    expect_pools(row, {3, 9, 6, 12}, {6, 9, 12});
    expect_pools(row + " count_padding=yes", {3, 9, 6, 12}, {4, 9, 6});
    expect_pools("kind=average h=1 w=2 kernel=1x2 pad=same count_padding=yes", {2, 6}, {4, 3});
    expect_pools("kind=average h=1 w=3 kernel=1x3 dilation=2 pad=0,0,2,2", {2, 5, 6}, {4, 5, 4});
    expect_pools("kind=average h=1 w=1 kernel=1x2 pad=same count_padding=yes type=u8 in_q=1:100", {120}, {110});
}

TEST(Pooling, CeilKeepsAnOverhangButDropsAWindowThatStartsAfterTheInput) {
    expect_pools("kind=max h=1 w=3 kernel=1x2 stride=2 rounding=ceil", {1, 2, 3}, {2, 3});
    expect_pools("kind=max h=1 w=3 kernel=1x2 stride=2 pad=0,0,1,1 rounding=ceil", {1, 2, 3}, {1, 3});
    expect_pools("kind=max h=1 w=2 kernel=1 stride=2 rounding=ceil", {1, 2}, {1});
    expect_pools("kind=average h=2 kernel=3 stride=2 rounding=ceil count_padding=yes", {1, 2, 3, 6}, {3});
    const Problem convolution = problem("depthwise c=4 h=1 w=3 kernel=1x2 stride=2 pad=0,0,1,1 rounding=ceil");
    EXPECT_EQ(require(signature(convolution)).output.shape.w, 3);
}

TEST(Pooling, NanAndInfinityReachOnlyTheirWindows) {
    const Values row = {1, NAN, 3, 5, HUGE_VAL, 2, 4};
    for (const std::string keys : {"h=1 w=7 kernel=1x2", "h=1 w=7 kernel=1x2 type=f16"}) {
        expect_pools("kind=max " + keys, row, {NAN, NAN, 5, HUGE_VAL, HUGE_VAL, 4});
        expect_pools("kind=average " + keys, row, {NAN, NAN, 4, HUGE_VAL, HUGE_VAL, 3});
    }
}

TEST(Pooling, AFixedWindowHasTheSameRules) {
    for (const char* kind : {"max", "average count_padding=yes"}) {
        const Problem layer = problem(text("pool h=8 c=8 kernel=3 stride=2 pad=1 rounding=ceil type=f16 kind=", kind));
        Sample data = sample(layer);
        for (size_t i = 0; i < data.input.size(); ++i) data.input.set(i, i < 128 ? -HUGE_VAL : data.input.get(i) - 2);
        data.input.set(3 * 64 + 3 * 8, NAN);
        data.input.set(data.input.size() - 1, HUGE_VAL);
        Trial trial(context(), layer, data);
        EXPECT_TRUE(matches_reference(trial, {"3x3s2_1x2x8"})) << kind;
    }
}

TEST(Pooling, EightBitOutputsKeepTheInputsQuantizationUnlessGivenOne) {
    const std::string row = "kind=max h=1 w=4 type=u8 in_q=0.5:10";
    expect_pools(row, {0, 10, 14, 255}, {0, 10, 14, 255});
    expect_pools(row + " out_q=1:0", {0, 10, 14, 254}, {0, 0, 2, 122});
    expect_pools(row + " out_q=0.25:100", {0, 10, 14, 255}, {80, 100, 108, 255});
    expect_pools("kind=max h=1 w=3 type=s8 in_q=1e30:0 out_q=1e-30:5", {-1, 0, 1}, {-128, 5, 127});
    EXPECT_EQ(require(Pooling::output_desc(desc<PoolingDesc>("pool c=1 " + row))).quantization.zero_point, 10);
}

TEST(Pooling, ALongAverageKeepsItsAccuracy) {
    const Problem layer = problem("pool kind=average h=5000 w=60 c=4 global=yes");
    Sample data;
    data.input = {DataType::f32, Values(size_t{5000} * 60 * 4, 0.1)};
    Trial trial(context(), layer, data);
    for (const std::string& schedule : applicable_schedules(layer)) EXPECT_TRUE(matches_reference(trial, {schedule}));
    EXPECT_TRUE(matches_reference(problem("pool kind=average h=2 w=150000 c=1 global=yes type=u8 layout=nchw")));
    EXPECT_TRUE(matches_reference(problem("pool kind=max h=2 w=5000 c=3 global=yes layout=nchw")));
}

TEST(Pooling, WritesASliceOfAWiderTensor) {
    auto layer = desc<PoolingDesc>("pool kind=max h=4 c=4 kernel=2 stride=2");
    layer.output_view.strides = {48, 24, 12, 1};
    EXPECT_TRUE(matches_reference(layer, {}, {0, 4}));
    layer.input.view = {{80, 20, 5, 1}, 1};
    EXPECT_TRUE(matches_reference(layer, {}, {3, 8}));
}

TEST(Pooling, TheClassRunsButNotInPlace) {
    PoolingDesc desc{TensorDesc::nhwc(DataType::f32, 1, 2, 2, 1)};
    desc.kind = PoolingKind::average;
    desc.is_global = true;
    const Pooling layer = require(Pooling::create(context(), desc));
    const Buffer input = upload({1, 2, 3, 6});
    const Buffer output = upload({0});
    require(layer.run(queue(), {input, output}));
    EXPECT_THAT(download(output), testing::ElementsAre(3));
    EXPECT_EQ(layer.selection().kernel_name, "reduce_mean");
    EXPECT_THAT(layer.run(queue(), {input, input}), is_invalid("cannot run in place"));
}

TEST(Pooling, ItsProblemStringPrintsAsItReads) {
    for (const char* line : {"pool kind=max h=8 c=4 kernel=3x2 stride=2 pad=1 rounding=ceil layout=nchw",
                             "pool kind=average n=2 h=8 w=3 c=4 global=yes type=s8 in_q=0.5:3",
                             "pool kind=average h=8 c=4 count_padding=yes type=u8 in_q=0.5:3 out_q=1:0"}) {
        EXPECT_EQ(to_string(problem(line)), line);
    }
}

TEST(Pooling, EachRefusalNamesTheRule) {
    for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
             {"kernel=2 pad=2,0,0,0", "output row 0 holds only padding"},
             {"kernel=2 pad=0,0,0,2", "output column 4 holds only padding"},
             {"kernel=1x2 dilation=5 pad=0,0,2,2", "output column 1 holds only padding"},
             {"kernel=5", "its span, 5, is larger than the padded input, 4"},
             {"kernel=6 stride=2 rounding=ceil", "its span, 6, is larger"},
             {"stride=0", "stride height: 0 is less than 1"},
             {"global=yes kernel=4", "kernel: 4x4 is given, but global pooling takes none"},
             {"global=yes pad=same", "pad: global pooling takes none"},
             {"type=u8 in_q=0:0", "input: the scale, 0,"},
             {"type=s8 out_q=1:200", "output: the zero point, 200,"},
             {"type=u8 out_q=1", "is not scale:zero_point"},
             {"out_q=1:0", "only u8 and s8 are quantized"}}) {
        EXPECT_THAT(parse_problem("pool kind=max h=4 c=1 " + keys).status(), is_invalid(message)) << keys;
    }
    EXPECT_THAT(parse_problem("pool h=4 c=1").status(), is_invalid("kind: it is missing"));
    EXPECT_THAT(parse_problem("pool kind=max h=4 c=1 type=s32").status(), is_unsupported("type: s32"));

    auto layer = desc<PoolingDesc>("pool kind=max h=4 c=1 global=yes");
    layer.rounding = static_cast<Rounding>(7);
    EXPECT_THAT(Pooling::validate(layer), is_invalid("rounding: 7"));
    layer.kind = static_cast<PoolingKind>(9);
    EXPECT_THAT(Pooling::validate(layer), is_invalid("kind: 9"));
    EXPECT_EQ(to_string(layer), "");
}

}  // namespace
}  // namespace halops::tests
