// The tuner and its file.
#include <algorithm>

#include "tests/support.h"

namespace halops::tests {
namespace {

constexpr const char* kLayer = "depthwise h=6 c=3 kernel=2";

// A version 1 file, as users have stored it.
std::string file_with(const std::string& schedule, const std::string& device = context().device().name) {
    return text("{\n\"halops_tuning\": 1,\n\"entries\": [\n{\"device\": \"", device, R"(", "driver": ")",
                context().device().driver,
                R"(", "problem": "depthwise kernel=2 c=3 h=6", "shapes": "arguments", "schedule": ")", schedule,
                "\", \"time_us\": 5.5}\n]}\n");
}

struct Loaded {
    Status status;
    std::string schedule, warnings;
};

Loaded load(const std::string& file, const std::string& line = kLayer) {
    Loaded loaded;
    ContextOptions options;
    options.tuning_text = file;
    options.log = [&](LogLevel level, const std::string& message) {
        loaded.warnings += level == LogLevel::warning ? message : "";
    };
    const auto tuned = Context::adopt(context().handle(), context().device().id, options);
    loaded.status = tuned.status();
    if (tuned.ok()) loaded.schedule = require(explain(*tuned, problem(line))).schedule;
    return loaded;
}

TEST(TuningFile, OverridesTheCostRuleForItsOwnProblem) {
    EXPECT_NE(load("").schedule, "general");
    EXPECT_EQ(load(file_with("general")).schedule, "general");
    EXPECT_NE(load(file_with("general"), "depthwise h=7 c=3 kernel=2").schedule, "general");
}

TEST(TuningFile, ReadsHoweverItWasSaved) {
    std::string saved = "\xEF\xBB\xBF";
    for (const char c : file_with("general"))
        saved += c == '\n' ? "\r\n\r\n" : std::string(1, static_cast<char>(std::toupper(c)));
    EXPECT_EQ(load(saved).schedule, "general");
}

TEST(TuningFile, ForeignEntriesAreIgnoredWithAWarning) {
    const std::string by_default = load("").schedule;
    EXPECT_EQ(load(file_with("general", "Another GPU")).schedule, by_default);
    EXPECT_THAT(load(file_with("general", "Another GPU")).warnings,
                HasSubstr("entry 1 is ignored: it is for another device"));
    EXPECT_EQ(load(file_with("lost")).schedule, by_default);
    EXPECT_THAT(load(file_with("lost")).warnings, HasSubstr("unknown schedule lost"));
    EXPECT_EQ(load(file_with("3x3_2x2x4")).schedule, by_default);  // It declines this problem.
}

TEST(TuningFile, AMalformedOneNamesThePlace) {
    EXPECT_THAT(load("{\n\"halops_tuning\": 1,\n oops").status, is_invalid("line 3, column 2"));
    EXPECT_THAT(load("[]").status, is_invalid("not a tuning file"));
    EXPECT_THAT(load(R"({"halops_tuning": 1, "entries": [{"device": 7}]})").status, is_invalid("entry 1: \"device\""));
    EXPECT_THAT(load(R"({"halops_tuning": 2})").status, is_unsupported("its version is 2"));
    EXPECT_THAT(load(std::string(100000, '[')).status, is_invalid("nested too deeply"));
}

TEST(Tuner, RecordsTheFastestAndKeepsOtherDevicesEntries) {
    std::vector<TuneProgress> seen;
    TuneOptions options{600};
    options.earlier = file_with("general", "Another GPU");
    options.progress = [&](const TuneProgress& step) { seen.push_back(step); };
    const std::string file = require(tune(context(), {problem(kLayer)}, options));

    ASSERT_EQ(seen.size(), applicable_schedules(problem(kLayer)).size());
    const auto fastest =
        std::min_element(seen.begin(), seen.end(), [](const auto& a, const auto& b) { return a.time_us < b.time_us; });
    EXPECT_GT(fastest->time_us, 0) << fastest->note;
    EXPECT_EQ(load(file).schedule, fastest->schedule);

    options.earlier = file;
    const std::string again = require(tune(context(), {problem(kLayer)}, options));
    EXPECT_EQ(count(again, "\"schedule\""), 2);
    EXPECT_THAT(again, HasSubstr("Another GPU"));
}

TEST(Tuner, ASpentBudgetMeasuresOnlyOneDefault) {
    std::vector<std::string> seen;
    TuneOptions options{1e-9};
    options.progress = [&](const TuneProgress& step) { seen.push_back(step.schedule + step.note); };
    require(tune(context(), {problem(kLayer), problem("conv h=2 c=4 out=4")}, options));
    EXPECT_THAT(seen, testing::ElementsAre(load("").schedule, "the time ran out"));
    EXPECT_THAT(tune(context(), {}, {0}).status(), is_invalid("seconds: 0"));
}

}  // namespace
}  // namespace halops::tests
