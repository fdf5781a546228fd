// A retired schedule's name leads to its successor.
#include "tests/support.h"

namespace halops::tests {
namespace {

constexpr const char* kRetired = "5x5_7x1x4";
constexpr const char* kRetiredLayer = "depthwise h=6 c=4 kernel=5 pad=2";

TEST(RetiredSchedule, MayStillBeForced) {
    EXPECT_THAT(applicable_schedules(problem(kRetiredLayer)), Not(testing::Contains(kRetired)));
    EXPECT_EQ(require(explain(context(), problem(kRetiredLayer), {kRetired})).schedule, "5x5_4x4x2");
    EXPECT_TRUE(matches_reference(problem(kRetiredLayer), {kRetired}));
    EXPECT_THAT(explain(context(), problem("conv h=6 c=4 out=4"), {kRetired}).status(), is_invalid("is none of"));
}

TEST(RetiredSchedule, IsFollowedInATuningFile) {
    const DeviceInfo& device = context().device();
    ContextOptions options;
    options.tuning_text =
        text(R"({"halops_tuning":1,"entries":[{"device":")", device.name, R"(","driver":")", device.driver,
             R"(","problem":")", kRetiredLayer, R"(","shapes":"arguments","schedule":")", kRetired, R"("}]})");
    options.log = [](LogLevel level, const std::string& message) { EXPECT_NE(level, LogLevel::warning) << message; };
    const Selection selection = require(explain(fresh_context(options), problem(kRetiredLayer)));
    EXPECT_EQ(selection.schedule, "5x5_4x4x2");
    EXPECT_THAT(selection.candidates,
                testing::Contains(testing::Field(&Candidate::verdict, HasSubstr("chosen: named by the tuning file"))));
}

}  // namespace
}  // namespace halops::tests
