// Device profiles, and choosing for a device that is not there.
#include "tests/interposer.h"
#include "tests/support.h"

namespace halops::tests {
namespace {

constexpr const char* kProfiledLayer = "depthwise h=6 c=8 kernel=3 pad=1";

DeviceInfo device(const char* name, const char* version, uint32_t vendor_id, bool is_gpu = true) {
    DeviceInfo info;
    info.name = name;
    info.version = version;
    info.vendor_id = vendor_id;
    info.is_gpu = is_gpu;
    return info;
}

TEST(Profile, FollowsWhatDriversCallTheirDevices) {
    EXPECT_EQ(profile_of(device("NVIDIA H100 80GB HBM3", "OpenCL 3.0 CUDA", 0x10de)), "nvidia");
    // Arm's driver gives a product number for the vendor.
    EXPECT_EQ(profile_of(device("Mali-G52 r1p0", "OpenCL 3.0 v1.r32p1", 0x74021000)), "mali");
    EXPECT_EQ(profile_of(device("Immortalis-G720 MC12 r0p0", "OpenCL 3.0 v1.r44p1", 0)), "mali");
    EXPECT_EQ(profile_of(device("QUALCOMM Adreno(TM)", "OpenCL 2.0 Adreno(TM) 630", 0xbf4d3c4b)), "adreno");
    EXPECT_EQ(profile_of(device("Intel(R) UHD Graphics 620", "OpenCL 3.0 NEO", 0x8086)), "intel");
    EXPECT_EQ(profile_of(device("gfx1103", "OpenCL 2.0 AMD-APP (3592.0)", 0x1002)), "amd");
    EXPECT_EQ(profile_of(device("Apple M2", "OpenCL 1.2", 0x1027f00)), "gpu");
    EXPECT_EQ(profile_of(device("Intel(R) Core(TM) i7-1165G7", "OpenCL 3.0 (Build 0)", 0x8086, false)), "cpu");
    EXPECT_EQ(profile_of(device("pthread-cortex-a55", "OpenCL 3.0 PoCL", 0x13b5, false)), "cpu");
}

TEST(Profile, FollowsWhatMesaCallsThem) {
    EXPECT_EQ(profile_of(device("Mali-G57 (Panfrost)", "OpenCL 3.0", 0)), "mali");
    EXPECT_EQ(profile_of(device("FD630", "OpenCL 3.0", 0x5143)), "adreno");
    EXPECT_EQ(profile_of(device("zink Vulkan 1.3(Turnip Adreno (TM) 650)", "OpenCL 3.0", 0)), "adreno");
    EXPECT_EQ(profile_of(device("llvmpipe (LLVM 19.1.7, 256 bits)", "OpenCL 3.0", 0, false)), "cpu");
}

TEST(Profile, ATypicalDeviceBelongsToItsOwn) {
    EXPECT_THAT(profile_names(), testing::IsSupersetOf({"nvidia", "mali", "adreno", "intel", "amd", "gpu", "cpu"}));
    for (const std::string& name : profile_names()) {
        DeviceInfo typical = require(typical_device(name));
        EXPECT_EQ(typical.id, nullptr);
        EXPECT_EQ(profile_of(typical), name);
        typical.profile.clear();
        EXPECT_EQ(profile_of(typical), name);
    }
}

TEST(Profile, AnUnknownNameIsRefused) {
    const auto refused = is_invalid("profile: 'vega' is not one of nvidia, mali");
    EXPECT_THAT(typical_device("vega").status(), refused);
    DeviceInfo made_up;
    made_up.profile = "vega";
    EXPECT_THAT(explain_for(made_up, problem(kProfiledLayer)).status(), refused);
    EXPECT_THAT(choose_weight_storage(problem(kProfiledLayer), made_up).status(), refused);
    ContextOptions options;
    options.profile = "vega";
    EXPECT_THAT(Context::create(options).status(), refused);
}

TEST(Profile, DecidesTheChoiceWithoutCompiling) {
    const int before = interposer().compiles;
    const DeviceInfo mali = require(typical_device("mali"));
    EXPECT_EQ(require(explain_for(mali, problem(kProfiledLayer))).storage, WeightStorage::texture);
    EXPECT_EQ(require(explain_for(require(typical_device("nvidia")), problem(kProfiledLayer))).storage,
              WeightStorage::buffer);
    EXPECT_THAT(require(kernel_source_for(mali, problem(kProfiledLayer))), HasSubstr("__kernel void depthwise_3x3("));
    EXPECT_EQ(interposer().compiles, before);
}

TEST(Profile, ADevicesOwnLimitsStillHold) {
    DeviceInfo small = require(typical_device("mali"));
    small.max_work_group_size = 64;
    EXPECT_THAT(require(explain_for(small, problem(kProfiledLayer))).schedule, testing::StartsWith("general"));
    EXPECT_THAT(explain_for(small, problem(kProfiledLayer), {"3x3_2x2x4"}).status(),
                is_unsupported("device's limit of 64"));
}

TEST(Profile, AContextRunsWhatThatFamilyWouldGet) {
    const Problem layer = problem(kProfiledLayer);
    for (const std::string& name : profile_names()) {
        SCOPED_TRACE(name);
        ContextOptions options;
        options.profile = name;
        const Context as_other = fresh_context(options);
        EXPECT_EQ(as_other.device().name, context().device().name);
        Trial trial(as_other, layer, sample(layer));
        const Operator made = trial.create({});
        EXPECT_EQ(made.kernel_source(), require(kernel_source_for(require(typical_device(name)), layer)));
        EXPECT_EQ(trial.check(made).failure, "");
    }
}

TEST(Profile, APhoneTakesASmallTileOrTheGeneralScheduleRatherThanSpill) {
    const DeviceInfo mali = require(typical_device("mali"));
    for (const auto& [line, schedule] : std::vector<std::pair<std::string, std::string>>{
             {"depthwise h=28 c=58 kernel=3 pad=1 type=u8 post=hard_swish", "any_2x1x1"},
             {"conv h=56 c=64 out=64 kernel=3 pad=1 layout=nchw", "register_2x4_any"},
             {"conv h=28 c=40 out=240 post=swish", "register_4x4"},
             {"conv h=56 c=24 out=144 type=s8 w_q=per_channel", "register_2x4_dot_any"},
             {"conv h=7 c=512 out=4096 kernel=7", "general_texture"}}) {
        EXPECT_EQ(require(explain_for(mali, problem(line))).schedule, schedule) << line;
    }
}

// scripts/kernel-cost shows that each of these schedules spills there, or keeps an array in memory.
TEST(Profile, PassesOverWhatItsCompilerSpills) {
    const std::vector<std::array<std::string, 3>> spilling = {
        {"mali", "scan combine=add h=8 w=4096", "group_4352"},
        {"mali",
         "elementwise h=1 w=8400 c=2 expression=read(full);read(full);read(full);read(full);read(1x1x8400x1);"
         "add(x1,x0);sub(x3,x2);sub(v0,v1);mul(v2,x4)",
         "scalar_x8"},
        {"intel", "conv h=56 c=256 out=128 post=relu", "local_64x64"},
        {"intel", "conv h=7 c=960 out=320 type=f16", "local_64x32_split2"},
        {"intel", "conv h=28 c=32 out=192 type=f16 post=relu6", "local_64x48"},
        {"intel", "conv h=160 c=16 out=8 kernel=3 pad=1 post=swish", "patch_3x3_1x8x4_by4_any"},
        {"intel", "depthwise h=14 c=576 kernel=3 pad=1 post=relu6", "3x3_2x7x4"},
        {"intel", "separable h=112 c=32 out=16 kernel=3 pad=1 mid=relu6", "3x3_128x16"},
        {"amd", "conv h=14 c=1024 out=2048 stride=2", "local_64x64"},
        {"amd", "separable h=112 c=96 out=24 kernel=3 stride=2 pad=1 mid=relu6", "3x3s2_64x24"},
        {"amd", "attention h=12 w=197 c=64", "local_32x64"}};
    for (const auto& [profile, line, schedule] : spilling) {
        const Selection selection = require(explain_for(require(typical_device(profile)), problem(line)));
        EXPECT_THAT(selection.schedule, Not(testing::StartsWith("general"))) << profile << ": " << line;
        std::map<std::string, std::string> verdicts;
        for (const Candidate& candidate : selection.candidates) verdicts[candidate.schedule] = candidate.verdict;
        EXPECT_THAT(verdicts[schedule], HasSubstr("more registers")) << profile << ": " << line;
    }
}

TEST(Profile, OnlyAPhoneShunsLocalMemory) {
    for (const std::string profile : {"intel", "amd", "mali", "adreno"}) {
        const Selection selection =
            require(explain_for(require(typical_device(profile)), problem("conv h=7 c=512 out=64 kernel=3 pad=1")));
        EXPECT_THAT(selection.schedule,
                    testing::StartsWith(profile == "intel" || profile == "amd" ? "local_" : "register_"))
            << profile;
    }
}

TEST(Profile, WithoutLongIntegersOnlyFast8BitScalingIsLeft) {
    DeviceInfo embedded = require(typical_device("mali"));
    embedded.has_int64 = false;
    const Problem layer = problem("depthwise h=8 c=8 kernel=3 type=u8");
    EXPECT_THAT(explain_for(embedded, layer).status(), is_unsupported("needs 64-bit integers"));
    Options fast;
    fast.precision = Precision::fast;
    EXPECT_THAT(require(kernel_source_for(embedded, layer, fast)), Not(HasSubstr("long")));
}

}  // namespace
}  // namespace halops::tests
