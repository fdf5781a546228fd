// Squeeze-and-excite: its formula, its launches, and what must not reach a gate.
#include <cmath>

#include "tests/interposer.h"
#include "tests/support.h"

namespace halops::tests {
namespace {

using testing::ElementsAre;

const char* const kGated = "squeeze_excite n=2 h=5 c=8 squeezed=3 mid=relu gate=sigmoid post=add:full";

TEST(SqueezeExcite, ScalesEachChannelByItsGate) {
    const Problem layer = problem("squeeze_excite h=1 w=2 c=4 squeezed=2 mid=relu gate=clamp:-8:8 post=linear:2:0");
    Sample data;
    data.input = {DataType::f32, {1, 2, 3, 4, 3, 2, 1, 0}};      // Each mean is 2.
    data.weights = {DataType::f32, {1, 1, 0, 0, 0, 0, -1, -1}};  // Sums of 4 and -4,
    data.bias = {DataType::f32, {-1, 1}};                        // which become 3 and 0.
    data.pointwise_weights = {DataType::f32, {1, 5, -1, 5, 0, 5, 4, 5}};
    data.pointwise_bias = {DataType::f32, {0, 1, 0.5, 0}};  // The gates are 3, -2, 0.5 and 8.
    const auto wanted = ElementsAre(6, -8, 3, 64, 18, -8, 1, 0);
    Trial trial(context(), layer, data);
    EXPECT_THAT(trial.reference().values(), wanted);
    for (const std::string& schedule : applicable_schedules(layer))
        EXPECT_THAT(trial.run(trial.create({schedule})).values(), wanted) << schedule;
}

TEST(SqueezeExcite, TakesTwoLaunchesOrFourAndNewWeights) {
    for (const auto& [schedule, count] : {std::pair{"blocks_32x32", 2}, std::pair{"four_launches", 4}}) {
        Operator layer = create(problem(kGated), {schedule});
        const Sample other = sample(problem(kGated), 2);
        require(layer.set_weights(queue(), other.as_weights()));
        Trial trial(context(), problem(kGated), other);
        trial.create({schedule});
        const int before = launches();
        EXPECT_EQ(trial.check(layer).failure, "");
        EXPECT_EQ(launches() - before, count);
    }
}

TEST(SqueezeExcite, FourLaunchesTakeWhatBlocksDoNot) {
    for (const char* keys : {"n=2 h=3 c=5 squeezed=2 layout=nchw type=f16 bias=no weights=hwio gate=sigmoid",
                             "h=2 c=4 squeezed=257 gate=tanh", "h=1 c=24600 squeezed=1 gate=hard_sigmoid"}) {
        const Problem layer = problem(text("squeeze_excite ", keys));
        EXPECT_THAT(applicable_schedules(layer), ElementsAre("four_launches"));
        EXPECT_TRUE(matches_reference(layer));
    }
}

TEST(SqueezeExcite, SqueezedChannelsPastTheLastAddNothing) {
    // The reciprocal makes infinity of the zeros that fill a work group, and of nothing else.
    const Problem layer = problem("squeeze_excite h=2 c=4 squeezed=1 bias=no mid=reciprocal");
    Sample data = sample(layer);
    data.input = {DataType::f32, std::vector<double>(16, 2)};
    data.weights = data.pointwise_weights = {DataType::f32, std::vector<double>(4, 1)};
    Trial trial(context(), layer, data);
    for (const std::string& schedule : applicable_schedules(layer))
        EXPECT_THAT(trial.run(trial.create({schedule})).values(), testing::Each(0.25)) << schedule;
}

TEST(SqueezeExcite, InF16NothingBetweenTheLaunchesIsRounded) {
    // The mean, 1 + 2^-11, is no half, and nor is the first layer's result, 2^17. The gate is then 1.
    const Problem layer = problem("squeeze_excite h=1 w=2 c=4 squeezed=1 type=f16 mid=linear:65536:0");
    Sample data;
    data.input = {DataType::f16, {1, 0, 0, 0, 1 + 0x1p-10, 0, 0, 0}};
    data.weights = {DataType::f16, {4096, 0, 0, 0}};
    data.bias = {DataType::f16, std::vector<double>{-4096}};
    data.pointwise_weights = {DataType::f32, std::vector<double>(4, 0x1p-17)};
    data.pointwise_bias = {DataType::f16, std::vector<double>(4, 0)};
    Trial trial(context(), layer, data);
    for (const std::string& schedule : applicable_schedules(layer))
        EXPECT_EQ(trial.run(trial.create({schedule})).values(), data.input.values()) << schedule;
}

TEST(SqueezeExcite, ANanReachesAllOfItsImageAndNoOther) {
    const Problem layer = problem(kGated);
    Sample data = sample(layer);
    std::vector<double> input = data.input.values();
    input[3] = NAN;
    data.input = {DataType::f32, input};
    Trial trial(context(), layer, data);
    for (const std::string& schedule : applicable_schedules(layer)) {
        const std::vector<double> output = trial.run(trial.create({schedule})).values();
        for (size_t i = 0; i < output.size(); ++i) ASSERT_EQ(std::isnan(output[i]), i < output.size() / 2) << schedule;
    }
}

TEST(SqueezeExcite, TheMeanOfManyEqualPixelsKeepsItsAccuracy) {
    const Problem layer = problem("squeeze_excite h=512 c=4 squeezed=1 bias=no");
    Sample data = sample(layer);
    data.input = {DataType::f32, std::vector<double>(size_t{512} * 512 * 4, 0.1)};
    data.weights = {DataType::f32, std::vector<double>(4, 1)};
    Trial trial(context(), layer, data);
    EXPECT_THAT(applicable_schedules(layer), testing::Contains("blocks_32x32"));
    for (const std::string& schedule : applicable_schedules(layer))
        EXPECT_TRUE(matches_reference(trial, {schedule})) << schedule;
}

TEST(SqueezeExcite, RefusalsNameTheRule) {
    const auto status = [](const std::string& keys) {
        return parse_problem("squeeze_excite h=4 c=4 " + keys).status();
    };
    EXPECT_THAT(status("squeezed=0"), is_invalid("squeezed channels: 0 is less than 1"));
    EXPECT_THAT(status("squeezed=2 mid=add:full"), is_invalid("mid-op 1 (add): only activations"));
    EXPECT_THAT(status("squeezed=2 gate=abs,mul:channel"), is_invalid("gate-op 2 (mul): only activations"));
    EXPECT_THAT(status("squeezed=2 post=abs,abs,abs,abs"), is_unsupported("leaves room for 3"));
    EXPECT_THAT(status("squeezed=2 post=add:full,mul:full"), is_unsupported("for 1 with a tensor operand"));
    EXPECT_THAT(status("squeezed=2 type=u8"), is_unsupported("u8 is not f32 or f16"));
}

}  // namespace
}  // namespace halops::tests
