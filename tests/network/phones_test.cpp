// What a network does for a phone's GPU: it reads its values through images, and flushes as it goes.
#include <cstdlib>
#include <cstring>

#include "halops/profile.h"
#include "tests/network/graphs.h"

namespace halops::tests {
namespace {

Context context_as(const std::string& profile) {
    ContextOptions options;
    options.profile = profile;
    return fresh_context(options);
}

// It has a residual sum that may be written in place, and a concatenation that is read while it is being filled.
Graph blocks_of_each_kind() {
    Graph graph;
    const Value input = require(graph.add_input("x", DataType::f32, {1, 6, 6, 8}));
    const Value x = add_layer(graph, "conv h=6 c=8 out=8 post=tanh", {input});
    const Value wide = add_layer(graph, "conv h=6 c=8 out=16 kernel=3 pad=1 post=tanh", {x});
    const Value filtered = add_layer(graph, "depthwise h=6 c=16 kernel=3 pad=1 post=tanh", {wide});
    const Value sum = add_layer(graph, "conv h=6 c=16 out=8 post=add:full", {filtered, x});
    const Value more = add_layer(graph, "conv h=6 c=8 out=8 post=tanh", {sum});
    const Value joined = require(graph.concatenate("joined", {sum, more}, 3));
    const Value pooled = add_layer(graph, "pool kind=max h=6 c=16 kernel=2 stride=2", {joined});
    require(graph.add_output("y", add_layer(graph, "conv h=3 c=16 out=8", {pooled})));
    return graph;
}

// An `i` for each launch that reads an image, and a `b` for each other.
std::string storages_of(const NetworkPlan& plan) {
    std::string letters;
    for (const NetworkPlan::Step& step : plan.steps) {
        for (const LaunchInfo& launch : step.launches) letters += launch.reads_image ? "i" : "b";
    }
    return letters;
}

template <class Property>
Property property_of(cl_mem memory, cl_mem_info name) {
    Property value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
    EXPECT_EQ(clGetMemObjectInfo(memory, name, sizeof value, &value, nullptr), CL_SUCCESS);
    return value;
}

class NetworksWithImages : public testing::Test {
protected:
    void SetUp() override {
        if (has_sub_buffer_images()) return;
        ASSERT_EQ(std::getenv("HALOPS_EXPECT_IMAGE_VIEWS"), nullptr);
        GTEST_SKIP() << "this driver makes no image of a sub-buffer";
    }
};

TEST(Networks, ReadImagesOnlyIfTheDriverCanShowASubBufferInOne) {
    const Graph graph = layers_in_a_row(3);
    const NetworkTrial trial = trial_of(graph, {}, context_as("adreno"));
    EXPECT_EQ(storages_of(trial.network().plan()), has_sub_buffer_images() ? "bib" : "bbb");
    EXPECT_EQ(harness::judge_network(context(), graph, {}, random_inputs(graph), trial.run()).failure, "");
}

TEST_F(NetworksWithImages, AreRightWithEveryLaunch) {
    const Graph graph = blocks_of_each_kind();
    const Context adreno = context_as("adreno");
    for (const DataType type : {DataType::f32, DataType::f16}) {
        NetworkOptions options{type};
        options.threads = 1;  // Oclgrind's compiler is not thread-safe.
        const NetworkTrial trial = trial_of(graph, options, adreno);
        EXPECT_GE(count(storages_of(trial.network().plan()), "i"), 4);
        EXPECT_EQ(harness::judge_network(adreno, graph, options, random_inputs(graph), trial.run()).failure, "");
    }
}

TEST_F(NetworksWithImages, CostNoLaunchAndLeaveTheEndsAndConcatenationsToBuffers) {
    const auto storages = [](const char* profile, InputStorage storage, int64_t pixels = 1 << 20) {
        DeviceInfo device = require(typical_device(profile));
        device.max_buffer_image_pixels = pixels;
        NetworkOptions options;
        options.input_storage = storage;
        return storages_of(require(Network::explain_for(device, blocks_of_each_kind(), options)));
    };
    EXPECT_EQ(storages("adreno", InputStorage::automatic), "biiibib");
    EXPECT_EQ(storages("adreno", InputStorage::automatic, 6 * 6 * 8 / 4), "bibbbbb");
    EXPECT_EQ(storages("adreno", InputStorage::buffer), "bbbbbbb");
    EXPECT_EQ(storages("mali", InputStorage::automatic), "bbbbbbb");
    EXPECT_EQ(storages("mali", InputStorage::image), "biiibib");
}

TEST_F(NetworksWithImages, GiveALaunchNoBufferThatOverlapsItsImage) {
    std::vector<SeenLaunch> seen;
    interposer().on_launch = [&](const SeenLaunch& launch) { return seen.push_back(launch), true; };
    const NetworkTrial trial = trial_of(blocks_of_each_kind(), {}, context_as("adreno"));
    seen.clear();
    trial.run();
    interposer().on_launch = nullptr;

    cl_mem workspace = trial.arguments().workspace.memory;
    int with_images = 0;
    for (const SeenLaunch& launch : seen) {
        std::map<size_t, cl_mem> by_start;
        bool has_image = false, has_workspace = false;
        for (const auto& [index, bytes] : launch.arguments) {
            cl_mem memory = nullptr;
            if (bytes.size() != sizeof(void*)) continue;
            std::memcpy(&memory, bytes.data(), bytes.size());
            if (property_of<cl_uint>(memory, CL_MEM_TYPE) == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
                has_image = true;
                clGetImageInfo(memory, CL_IMAGE_BUFFER, sizeof(void*), &memory, nullptr);
            }
            has_workspace |= memory == workspace;
            if (property_of<cl_mem>(memory, CL_MEM_ASSOCIATED_MEMOBJECT) == workspace)
                by_start[property_of<size_t>(memory, CL_MEM_OFFSET)] = memory;
        }
        if (!has_image) continue;
        ++with_images;
        EXPECT_FALSE(has_workspace);
        EXPECT_GE(by_start.size(), 2);
        size_t end = 0;
        for (const auto& [start, memory] : by_start)
            EXPECT_LE(std::exchange(end, start + property_of<size_t>(memory, CL_MEM_SIZE)), start);
    }
    EXPECT_EQ(with_images, 4);
}

TEST_F(NetworksWithImages, ReadBuffersIfImagesFailTheirSelfTest) {
    interposer().source_header = "#define read_imagef(image, at) read_imagef(image, 0)\n";
    const auto plan = Network::explain(context_as("adreno"), layers_in_a_row(3));
    interposer().source_header = nullptr;
    EXPECT_EQ(storages_of(require(plan)), "bbb");
}

TEST_F(NetworksWithImages, TakeAnyWorkspaceAndMakeTheirImagesOnceForIt) {
    const NetworkTrial trial = trial_of(layers_in_a_row(4), {}, context_as("adreno"));
    const std::vector<uint8_t> expected = trial.run().at(0).bytes;
    const size_t bytes = trial.network().workspace_bytes(), origin = context().device().sub_buffer_alignment;
    const Buffer exact = require(Buffer::create(context(), 16 + bytes));
    const Buffer parent = require(Buffer::create(context(), origin + 48 + bytes));
    const cl_buffer_region region{origin, 48 + bytes};
    const std::shared_ptr<_cl_mem> part(
        clCreateSubBuffer(parent.handle(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr), clReleaseMemObject);
    for (const int images : {2, 0}) {
        for (const Tensor& workspace : {Tensor(exact.handle(), 16), Tensor(part.get(), 48)}) {
            const Buffer output = upload(std::vector<float>(expected.size() / 4));
            const int before = interposer().images;
            require(trial.network().run(queue(), {trial.arguments().inputs, {output}, workspace}));
            EXPECT_EQ(interposer().images - before, images);
            EXPECT_EQ(require(output.download<uint8_t>(queue())), expected);
        }
    }
}

// That driver would crash.
TEST_F(NetworksWithImages, ReleaseOverlappingSubBuffersNewestFirstOnNvidia) {
    interposer().vendor_id = 0x10de;
    ContextOptions as_adreno;
    as_adreno.profile = "adreno";
    const Context nvidia = fresh_context(as_adreno);
    interposer().vendor_id = 0;

    struct Part {
        cl_mem handle;
        size_t start, end;
    };
    std::vector<Part> parts;  // In the order of their first use.
    const auto note = [&](cl_mem memory) {
        const auto is_it = [&](const Part& part) { return part.handle == memory; };
        if (property_of<cl_uint>(memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER ||
            property_of<cl_mem>(memory, CL_MEM_ASSOCIATED_MEMOBJECT) == nullptr ||
            std::any_of(parts.begin(), parts.end(), is_it))
            return;
        const auto start = property_of<size_t>(memory, CL_MEM_OFFSET);
        parts.push_back({memory, start, start + property_of<size_t>(memory, CL_MEM_SIZE)});
    };
    interposer().on_launch = [&](const SeenLaunch& launch) {
        for (const auto& [index, bytes] : launch.arguments) {
            cl_mem memory = nullptr;
            if (bytes.size() != sizeof(void*)) continue;
            std::memcpy(&memory, bytes.data(), bytes.size());
            note(memory);
        }
        return true;
    };
    // Two networks share a workspace, and the earlier one goes first.
    std::optional first(trial_of(blocks_of_each_kind(), {}, nvidia));
    std::optional second(trial_of(layers_in_a_row(4), {}, nvidia));
    parts.clear();  // Those of the self-test.
    first->run();
    NetworkRunArgs shared = second->arguments();
    shared.workspace = first->arguments().workspace;
    require(second->network().run(nvidia.queue(), shared));
    ASSERT_EQ(clFinish(nvidia.queue()), CL_SUCCESS);
    interposer().on_launch = nullptr;

    std::vector<cl_mem> released;
    interposer().on_release = [&](cl_mem memory) { released.push_back(memory); };
    first.reset();
    second.reset();
    interposer().on_release = nullptr;
    const auto turn = [&](const Part& part) { return std::find(released.begin(), released.end(), part.handle); };
    int overlaps = 0;
    for (auto earlier = parts.begin(); earlier != parts.end(); ++earlier) {
        ASSERT_TRUE(turn(*earlier) != released.end());
        for (auto later = earlier + 1; later != parts.end(); ++later) {
            if (later->start >= earlier->end || earlier->start >= later->end) continue;
            ++overlaps;
            EXPECT_TRUE(turn(*later) < turn(*earlier));
        }
    }
    EXPECT_GT(overlaps, 1);
}

TEST(Networks, FlushAtTheirProfilesCadence) {
    const Graph graph = layers_in_a_row(30);
    for (const auto& [profile, flushes] :
         std::map<std::string, int>{{"gpu", 0}, {"mali", 2}, {"adreno", 2}, {"powervr", 8}}) {
        const NetworkTrial trial = trial_of(graph, {}, context_as(profile));
        const int before = interposer().flushes;
        trial.enqueue();
        EXPECT_EQ(interposer().flushes - before, flushes) << profile;
    }
}

TEST(Profiles, KnowPowerVRByItsName) {
    DeviceInfo device;
    device.is_gpu = true;
    for (const char* name : {"PowerVR Rogue GE8320", "PowerVR B-Series BXM-8-256"}) {
        device.name = name;
        EXPECT_EQ(profile_of(device), "powervr");
    }
}

}  // namespace
}  // namespace halops::tests
