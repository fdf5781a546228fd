// Stems, beyond their tiles' edges. A device without matrix units runs their portable form.
#include <cmath>

#include "halops/profile.h"
#include "tests/support.h"

namespace halops::tests {
namespace {

constexpr const char* kFused = "stem_16x8x32";
constexpr const char* kPlanes = " type=f16 in_layout=nchw expression=read(full)";

Result<Selection> selection_on(const char* family, const std::string& line, const Options& options = {}) {
    return explain_for(require(typical_device(family)), problem(line), options);
}

// Nine taps leave most of the second chunk to fillers, and three channels a quarter of each tap.
TEST(Stems, KeepNanAndInfinityInTheirOwnWindows) {
    const Problem layer = problem(text("stem h=9 w=18 c=3 out=8 kernel=3 pad=1", kPlanes));
    Sample data = sample(layer);
    data.input.set(0, HUGE_VAL);
    data.input.set(4 * 18 + 9, NAN);
    data.input.set(data.input.size() - 1, -HUGE_VAL);
    Trial trial(context(), layer, data);
    EXPECT_TRUE(matches_reference(trial, {kFused}));
}

TEST(Stems, PadWithZerosAfterTheHeadWhicheverOperandIsTheImage) {
    for (const char* head : {"c=3 in_layout=nchw expression=read(channel);read(full:u8:0.02:100);read(2x1x1x1:f16);"
                             "sub(x0,x1);mul(v0,x2)",
                             "c=1 expression=read(full:f16);sigmoid(x0)"}) {
        const Problem layer = problem(text("stem n=2 h=5 w=6 out=4 kernel=3 pad=2 type=f16 bias=no ", head));
        for (const char* schedule : {kFused, "two_launches"}) EXPECT_TRUE(matches_reference(layer, {schedule})) << head;
    }
}

TEST(Stems, ServeAPlainConvolutionOfAView) {
    auto layer = desc<Conv2dDesc>("conv n=2 h=5 w=6 c=4 out=8 kernel=4 stride=2 pad=1 type=f16 weights=hwio");
    layer.input.view = {{200, 37, 5, 1}, 2};
    layer.output_view.strides = {100, 40, 12, 1};
    Offsets offsets;
    offsets.input = 3;
    offsets.output = 8;
    EXPECT_TRUE(matches_reference(layer, {kFused}, offsets));
}

TEST(Stems, DeclineWhatTheyCannotStage) {
    const auto refusal = [](const std::string& line) { return selection_on("nvidia", line, {kFused}).status(); };
    EXPECT_THAT(refusal(text("stem h=8 c=5 out=8", kPlanes)), is_unsupported("at most 4 input channels"));
    EXPECT_THAT(refusal("conv h=8 c=4 out=8 groups=2 type=f16"), is_unsupported("no groups"));
    EXPECT_THAT(refusal(text("stem h=8 c=3 out=6", kPlanes)), is_unsupported("multiples of 4"));
    EXPECT_THAT(refusal(text("stem h=8 c=3 out=8", kPlanes, ";read(full);add(x0,x1)")), is_unsupported("one operand"));
    // Both of these patches fill local memory, and only the second has terms that need a place of zeros.
    EXPECT_TRUE(refusal(text("stem h=64 c=3 out=8 kernel=4 stride=4", kPlanes)).ok());
    EXPECT_THAT(refusal(text("stem h=64 c=3 out=8 kernel=2 dilation=3 stride=4", kPlanes)),
                is_unsupported("32x64, is over its limit of 2047"));
}

TEST(Stems, AreOneLaunchOnlyWithMatrixUnits) {
    for (const char* shape : {"out=32 kernel=3 stride=2 pad=1", "n=32 out=64 kernel=7 stride=2 pad=3"}) {
        const std::string line = text("stem h=224 c=3 ", shape, kPlanes);
        EXPECT_EQ(require(selection_on("nvidia", line)).launches.size(), 1);
        for (const char* family : {"mali", "adreno"})
            EXPECT_EQ(require(selection_on(family, line)).schedule, "two_launches");
    }
}

}  // namespace
}  // namespace halops::tests
