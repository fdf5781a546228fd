// What inverted_residual and expanded_depthwise add to their layers.
#include <cmath>

#include "halops/profile.h"
#include "tests/support.h"

namespace halops::tests {
namespace {

// One for each way in which the kernels multiply, and the type that it takes.
struct Fused {
    const char *schedule, *type;
};
constexpr std::array<Fused, 2> kInOneLaunch = {{{"3x3_8x8x32x32", "f32"}, {"matrix_3x3_8x8x32x32", "f16"}}};
constexpr std::array<Fused, 2> kWithMeans = {{{"3x3_8x8x32", "f32"}, {"matrix_3x3_7x8x64_whole", "f16"}}};

HostArray filled(const HostArray& like, double value) {
    return {like.type, std::vector<double>(like.size(), value)};
}

TEST(InvertedResidual, PadsWhatItHasExpandedAndNotItsInput) {
    // Each expanded value is its bias of 1, so an output counts the taps that lie in the image.
    for (const auto& [schedule, type] : kInOneLaunch) {
        const Problem layer =
            problem(text("inverted_residual h=2 w=3 c=8 expanded=4 out=4 kernel=3 pad=1 type=", type));
        Sample data = sample(layer);
        for (HostArray* zeros : {&data.input, &data.bias, &data.pointwise_bias}) *zeros = filled(*zeros, 0);
        for (HostArray* ones : {&data.expand_bias, &data.weights}) *ones = filled(*ones, 1);
        data.pointwise_weights = filled(data.pointwise_weights, 0.25);
        Trial trial(context(), layer, data);
        std::vector<double> taps;
        for (const double count : {4, 6, 4, 4, 6, 4}) taps.insert(taps.end(), 4, count);
        EXPECT_EQ(trial.reference().values(), taps);
        EXPECT_EQ(trial.run(trial.create({schedule})).values(), taps) << schedule;
    }
}

TEST(InvertedResidual, AnInfiniteInputThatIsClampedStaysFinite) {
    // The channels that fill the last step multiply it by their weights of zero.
    for (const auto& [schedule, type] : kInOneLaunch) {
        const Problem layer =
            problem(text("inverted_residual h=3 c=8 expanded=4 out=4 kernel=3 pad=1 expand=relu6 type=", type));
        Sample data = sample(layer);
        data.expand_weights = filled(data.expand_weights, 0.5);
        data.input.set(33, HUGE_VAL);
        Trial trial(context(), layer, data);
        EXPECT_THAT(trial.reference().values(),
                    testing::Each(testing::Truly([](double x) { return std::isfinite(x); })));
        EXPECT_EQ(trial.check(trial.create({schedule})).failure, "") << schedule;
    }
}

TEST(InvertedResidual, FusedIsOneLaunchAndNeedsNoWorkspace) {
    for (const auto& [schedule, type] : kInOneLaunch) {
        const Operator layer =
            create(problem(text("inverted_residual h=3 c=8 expanded=4 out=4 kernel=3 pad=1 type=", type)), {schedule});
        EXPECT_EQ(layer.selection().launches.size(), 1);
        EXPECT_EQ(layer.workspace_bytes(), 0);
    }
}

TEST(InvertedResidual, TakesSeveralLaunchesForWhatNoTileDoes) {
    const Problem layer = problem(
        "inverted_residual h=5 c=3 expanded=7 out=5 kernel=3x2 pad=same layout=nchw bias=no weights=hwio mid=abs");
    EXPECT_THAT(applicable_schedules(layer), testing::ElementsAre("expand_first"));
    EXPECT_TRUE(matches_reference(layer));
}

TEST(InvertedResidual, ProjectsLastAfterTwoLayersInOneLaunch) {
    const Problem layer = problem("inverted_residual h=9 c=8 expanded=16 out=8 kernel=3 pad=1 post=add:full");
    const Context nvidia = context_as("nvidia");
    Trial trial(nvidia, layer, sample(layer));
    const Operator block = trial.create({"project_last"});
    EXPECT_EQ(block.selection().launches.size(), 2);
    EXPECT_EQ(trial.check(block).failure, "");
}

TEST(InvertedResidual, TilesDeclineWhatTheyCouldNotAddress) {
    const Problem layer = problem("inverted_residual h=2 w=8000000 c=32 expanded=32 out=32 kernel=3 pad=1");
    EXPECT_THAT(explain_for(require(typical_device("nvidia")), layer, {"3x3_8x8x32x32"}).status(),
                is_unsupported("32-bit addresses"));
}

TEST(ExpandedDepthwise, ANaNReachesOnlyItsOwnImage) {
    for (const auto& [schedule, type] : kWithMeans) {
        const Problem layer = problem(text("expanded_depthwise n=2 h=3 c=8 expanded=12 kernel=3 pad=1 expand=relu",
                                           " squeezed=3 squeeze=relu gate=sigmoid type=", type));
        Sample data = sample(layer);
        data.input.set(0, NAN);
        Trial trial(context(), layer, data);
        const Operator block = trial.create({schedule});
        EXPECT_EQ(block.selection().launches.size(), 2);
        const std::vector<double> values = trial.run(block).values();
        for (size_t i = 0; i < values.size(); ++i) ASSERT_EQ(std::isnan(values[i]), i < values.size() / 2) << i;
    }
}

TEST(ExpandedDepthwise, RefusalsNameTheRule) {
    const auto status = [](const std::string& keys) {
        return parse_problem("expanded_depthwise h=4 c=4 " + keys).status();
    };
    EXPECT_THAT(status("expanded=0"), is_invalid("expanded channels"));
    EXPECT_THAT(status("expanded=8 expand=add:full"), is_invalid("expand-op 1 (add): only activations"));
    EXPECT_THAT(status("expanded=8 kernel=5"), is_invalid("depthwise stage: kernel height"));
    EXPECT_THAT(status("expanded=8 gate=sigmoid"), is_invalid("which needs squeezed"));
    EXPECT_THAT(status("expanded=8 type=u8"), is_unsupported("u8 is not f32 or f16"));
}

}  // namespace
}  // namespace halops::tests
