// The released names of schedules, as Options::schedule and a tuning file give them. A retired name leads to a
// successor, so nothing here expects a selection to repeat the name that it was given.
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "support.h"

namespace halops::release {
namespace {

// A name that starts like `3x3_` or `3x3s2_` takes only that window, and the others take any.
Problem suitable_problem(const std::string& generator, const std::string& type, const std::string& layout,
                         const std::string& schedule) {
    std::string line = generator + " h=16 c=32 type=" + type;
    if (generator == "fc_weights") return problem(line + " out=64 order=" + (layout == "nhwc" ? "ko" : "ok"));
    line += " layout=" + layout;
    if (generator == "post_ops") return problem(line + " post=relu");
    if (generator != "depthwise") line += " out=32";
    const bool has_window = schedule[1] == 'x';
    line += " pad=same kernel=" + (has_window ? schedule.substr(0, 1) : "3");
    return problem(line + (has_window && schedule[3] == 's' ? " stride=2" : ""));
}

void expect_accepted(bool textures, int expected_count) {
    std::ifstream file(RELEASE_FOLDER "/released_schedules.txt");
    int count = 0;
    for (std::string line; std::getline(file, line);) {
        std::array<std::string, 4> words;
        auto& [generator, type, layout, schedule] = words;
        std::istringstream(line) >> generator >> type >> layout >> schedule;
        if (generator == "#" || generator == "pack_weights") continue;
        if (textures != (schedule.find("_texture") != std::string::npos)) continue;
        ++count;
        for (const std::string& served : {type, type == "u8" ? "s8" : type}) {
            const auto selection =
                explain(context(), suitable_problem(generator, served, layout, schedule), {schedule});
            EXPECT_TRUE(selection.ok()) << line << ": " << selection.status().message();
        }
    }
    EXPECT_EQ(count, expected_count);
}

TEST(ReleasedSchedules, AreAccepted) {
    expect_accepted(false, 148);
}

TEST(ReleasedSchedules, WithTexturesAreAccepted) {
    if (!context().device().has_f32_images || !context().device().has_f16_images)
        GTEST_SKIP() << "The device lacks f32 or f16 images.";
    expect_accepted(true, 36);
}

// The release wrote tuning.json: `halops tune` every entry but the last, and halops::tune that one, since a problem
// string cannot state a view.
TEST(ReleasedTuningFile, OpensWholeAndIsFollowed) {
    const DeviceInfo& device = context().device();
    if (!device.has_f32_images) GTEST_SKIP() << "The file names a texture schedule, and the device lacks images.";
    auto file = nlohmann::ordered_json::parse(std::ifstream(RELEASE_FOLDER "/tuning.json"));
    ASSERT_EQ(file["entries"].size(), 11U);
    for (auto& entry : file["entries"]) {
        entry.update({{"device", device.name}, {"driver", device.driver}, {"version", device.version}});
    }
    ContextOptions options;
    options.tuning_file = testing::TempDir() + "halops_release_" + std::to_string(std::random_device()()) + ".json";
    options.log = [](LogLevel level, const std::string& message) { EXPECT_NE(level, LogLevel::warning) << message; };
    std::ofstream(options.tuning_file) << file.dump(2);
    const Context tuned = context_with(options);
    std::filesystem::remove(options.tuning_file);

    for (const auto& entry : file["entries"]) {
        SCOPED_TRACE(entry.dump());
        Problem layer = problem(entry["problem"]);
        if (entry.contains("view_lanes")) {
            auto& desc = std::get<DepthwiseConv2dDesc>(layer);
            desc.input.view.alignment_bytes = 4 * entry["view_lanes"][0].get<int64_t>();
            desc.output_view.alignment_bytes = 4 * entry["view_lanes"][1].get<int64_t>();
        }
        Options choice{"", WeightStorage::automatic, entry["shapes"] == "specialized"};
        const Selection followed = must(explain(tuned, layer, choice));
        choice.schedule = entry["schedule"];
        EXPECT_EQ(followed.schedule, must(explain(context(), layer, choice)).schedule);
        // The default may be the same schedule, and then only the verdict shows that the entry was found.
        std::string verdict;
        for (const Candidate& candidate : followed.candidates) {
            if (candidate.schedule == followed.schedule) verdict += candidate.verdict;
        }
        EXPECT_NE(verdict.find("tuning"), std::string::npos) << verdict;
    }
}

}  // namespace
}  // namespace halops::release
