// Single operators that read their input through an image. variants_test.cpp has each such schedule's values.
#include "halops/profile.h"
#include "halops/tuning.h"
#include "tests/interposer.h"
#include "tests/support.h"

namespace halops::tests {
namespace {

constexpr const char* kSmallPool = "pool kind=max h=4 c=4 kernel=2 stride=2";

Options with_input(InputStorage storage, const std::string& schedule = "") {
    Options options{schedule};
    options.input_storage = storage;
    return options;
}

bool reads_image_as(const char* profile, const std::string& line, const Options& options) {
    return require(explain_for(require(typical_device(profile)), problem(line), options)).launches.at(0).reads_image;
}

TEST(InputImages, AreAdrenosDefaultWhereTheOptionsAllowThem) {
    for (const char* type : {" type=f32", " type=f16"}) {
        for (const char* layer :
             {"conv h=28 c=64 out=64", "conv h=28 c=64 out=64 kernel=3 pad=1", "depthwise h=28 c=64 kernel=3 pad=1",
              "separable h=28 c=64 out=64 kernel=3", "squeeze_excite h=14 c=64 squeezed=16",
              "conv_transpose h=14 c=64 out=32 kernel=2 stride=2", "pool kind=max h=28 c=64 kernel=2 stride=2"}) {
            const std::string line = text(layer, type);
            EXPECT_TRUE(reads_image_as("adreno", line, with_input(InputStorage::automatic))) << line;
            EXPECT_FALSE(reads_image_as("adreno", line, {})) << line;
            for (const char* profile : {"mali", "nvidia"}) {
                EXPECT_FALSE(reads_image_as(profile, line, with_input(InputStorage::automatic))) << line;
                EXPECT_TRUE(reads_image_as(profile, line, with_input(InputStorage::image))) << line;
            }
        }
    }
}

TEST(InputImages, AreDeclinedWithTheReason) {
    DeviceInfo device = require(typical_device("adreno"));
    const auto refusal = [&](InputStorage storage) {
        return explain_for(device, problem(kSmallPool), with_input(storage, "vector_image")).status();
    };
    EXPECT_THAT(refusal(InputStorage::buffer), is_unsupported("Options::input_storage"));
    device.max_buffer_image_pixels = 16;
    EXPECT_TRUE(refusal(InputStorage::automatic).ok());
    device.max_buffer_image_pixels = 15;
    EXPECT_THAT(refusal(InputStorage::automatic), is_unsupported("16 pixels are over the device's limit of 15"));
    EXPECT_FALSE(
        require(explain_for(device, problem(kSmallPool), with_input(InputStorage::image))).launches.at(0).reads_image);
    device.has_f32_images = false;
    EXPECT_THAT(refusal(InputStorage::image), is_unsupported("no RGBA f32 images"));
}

TEST(InputImages, TakeViewsAndOffsetsWithEveryLaunch) {
    for (const char* line : {"conv h=3 c=8 out=8 kernel=3 pad=1 type=f16 post=add:full",
                             "separable h=3 c=8 out=8 kernel=3 pad=1 type=f16 post=add:full"}) {
        Problem layer = problem(line);
        std::visit(
            [](auto& desc) {
                if constexpr (std::is_base_of_v<ConvolutionDesc, std::decay_t<decltype(desc)>>)
                    desc.input.view.strides = {256, 64, 16, 1};
            },
            layer);
        Offsets offsets;
        offsets.input = 24;
        offsets.output = 8;
        const bool is_separable = count(line, "separable") > 0;
        EXPECT_TRUE(
            matches_reference(layer, with_input(InputStorage::image, is_separable ? "two_launches" : ""), offsets));
    }
}

// Pixel 0 is read in place of those in the padding.
TEST(InputImages, KeepDenormalHalvesAndLetNoNanIntoThePadding) {
    const Problem layer = problem("pool kind=average h=1 w=3 c=4 kernel=1x2 pad=0,0,0,1 type=f16");
    std::vector<uint16_t> halves(12, 0x0002);
    std::fill_n(halves.begin(), 4, 0x7e00);
    const Buffer input = require(Buffer::create(context(), 24)), output = require(Buffer::create(context(), 24));
    require(input.upload(queue(), halves));
    require(create(layer, with_input(InputStorage::image, "vector_image")).run(queue(), {input, output}));
    const std::vector<uint16_t> results = require(output.download<uint16_t>(queue()));
    EXPECT_THAT(std::vector(results.begin() + 4, results.end()), testing::Each(0x0002));
}

TEST(InputImages, AreMadeOnceForEachBufferAndFollowIt) {
    const Operator layer = create(problem(kSmallPool), with_input(InputStorage::image));
    const Buffer output = upload(std::vector<float>(16));
    for (const float value : {1, 2, 3}) {
        const Buffer input = upload(std::vector<float>(64, value));
        const int before = interposer().images;
        for (int run = 0; run < 2; ++run) require(layer.run(queue(), {input, output}));
        EXPECT_EQ(interposer().images - before, 1);
        EXPECT_THAT(download(output), testing::Each(value));
    }
}

TEST(InputImages, OutlastAnOperatorWhoseRunIsStillQueued) {
    const Buffer input = upload(std::vector<float>(64, 7)), output = upload(std::vector<float>(16));
    cl_event gate = clCreateUserEvent(context().handle(), nullptr);
    require(create(problem(kSmallPool), with_input(InputStorage::image)).run(queue(), {input, output, {}, {gate}}));
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    EXPECT_THAT(download(output), testing::Each(7));
}

TEST(InputImages, CostNoFurtherQueriesOnceTheyAreMade) {
    const Buffer input = upload(std::vector<float>(64)), output = upload(std::vector<float>(16));
    const auto queries_for = [&](InputStorage storage) {
        const Operator layer = create(problem(kSmallPool), with_input(storage));
        require(layer.run(queue(), {input, output}));
        const int before = interposer().memory_queries;
        require(layer.run(queue(), {input, output}));
        return interposer().memory_queries - before;
    };
    EXPECT_EQ(queries_for(InputStorage::image), queries_for(InputStorage::buffer));
}

TEST(InputImages, AreRefusedForABufferThatIsWrittenOrTooLong) {
    context();  // The shared context must know the real device.
    interposer().buffer_image_pixels = 20;
    const Context small = fresh_context();
    interposer().buffer_image_pixels = 0;
    const Operator layer =
        require(create_operator(small, queue(), problem(kSmallPool), {}, with_input(InputStorage::image)));
    const Buffer arena = upload(std::vector<float>(100)), output = upload(std::vector<float>(16));
    EXPECT_THAT(layer.run(queue(), {arena, {arena.handle(), 64}}), is_invalid("in the same buffer as the input"));
    EXPECT_TRUE(layer.run(queue(), {{arena.handle(), 16}, output}).ok());
    EXPECT_THAT(layer.run(queue(), {{arena.handle(), 20}, output}),
                is_invalid("21 pixels are over the device's limit"));
}

TEST(InputImages, CompeteInTheTunerWhichAlsoNamesAScheduleWithout) {
    TuneOptions options;
    std::string tried;
    options.progress = [&](const TuneProgress& step) { tried += step.time_us > 0 ? step.schedule + " " : ""; };
    std::string file = require(tune(context(), {problem(kSmallPool)}, options));
    EXPECT_THAT(tried, HasSubstr("vector_image"));
    EXPECT_EQ(count(file, "buffer_schedule"), count(file, R"("schedule": "vector_image")"));

    // With no time to spare only the default runs, and with an image asked for it reads one.
    options = {1e-9};
    options.input_storage = InputStorage::image;
    file = require(tune(context(), {problem(kSmallPool)}, options));
    const std::string chosen = R"("schedule": "vector_image")";
    ASSERT_THAT(file, testing::AllOf(HasSubstr(chosen), Not(HasSubstr("buffer_schedule"))));
    ContextOptions tuned;
    tuned.tuning_text = file.insert(file.find(chosen), R"("buffer_schedule": "general", )");
    EXPECT_THAT(require(merge_tuning("", file, "")), HasSubstr(R"("buffer_schedule": "general")"));
    for (const auto& [storage, schedule] :
         {std::pair{InputStorage::automatic, "vector_image"}, std::pair{InputStorage::buffer, "general"}}) {
        const Selection selection = require(explain(fresh_context(tuned), problem(kSmallPool), with_input(storage)));
        EXPECT_EQ(selection.schedule, schedule);
        EXPECT_THAT(selection.candidates,
                    testing::Contains(testing::Field(&Candidate::verdict, "chosen: named by the tuning file")));
    }
}

}  // namespace
}  // namespace halops::tests
