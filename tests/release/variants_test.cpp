// The variants that CMakeLists.txt adds, as an app would, with the released CMake functions.
#include <numeric>

#include "release_variants.h"
#include "support.h"

namespace halops::release {
namespace {

Floats counting(size_t count) {
    Floats values(count);
    std::iota(values.begin(), values.end(), 0.0F);
    return values;
}

Floats output_of_variant(const std::string& schedule, const std::string& line, const Weights& weights = {}) {
    ContextOptions options;
    options.variants = release_variants();
    const Problem layer = problem(line);
    const Operator made = must(create_operator(context_with(options), queue(), layer, weights, {schedule}));
    EXPECT_EQ(made.selection().schedule, schedule);
    return output_of(made, counting(must(signature(layer)).input.elements()));
}

TEST(AppVariants, AreListedWithTheirSettings) {
    const std::vector<Variant> table = release_variants();
    std::vector<std::string> names;
    for (const Variant& variant : table) {
        names.push_back(std::string(variant.generator) + " " + to_string(variant.type) + " " + variant.schedule);
        EXPECT_NE(variant.metadata(), nullptr);
    }
    ASSERT_EQ(names, (std::vector<std::string>{"depthwise f32 app_window", "depthwise f32 app_window_texture",
                                               "conv f32 app_long", "separable f32 app_patch", "post_ops f32 app_chain",
                                               "fc_weights u32 app_copy", "pack_weights f32 app_pack"}));
    EXPECT_EQ(table[1].storage, WeightStorage::texture);
    EXPECT_EQ(table[2].layout, Layout::nchw);
    EXPECT_TRUE(table[1].tile.row_by_row && table[2].tile.compensated && table[3].tile.local);
    EXPECT_EQ(table[3].tile.depth, 8);
}

// Channel c of the nine pixels adds up to 144 + 9 c.
TEST(AppVariants, Depthwise) {
    EXPECT_EQ(output_of_variant("app_window", "depthwise h=3 c=4 kernel=3", {Floats(36, 1), counting(4)}),
              (Floats{144, 154, 164, 174}));
}

TEST(AppVariants, DepthwiseWithATexture) {
    if (!context().device().has_f32_images) GTEST_SKIP() << "The device lacks images.";
    EXPECT_EQ(output_of_variant("app_window_texture", "depthwise h=3 c=4 kernel=3", {Floats(36, 1), counting(4)}),
              (Floats{144, 154, 164, 174}));
}

TEST(AppVariants, Convolution) {
    EXPECT_EQ(output_of_variant("app_long", "conv h=1 w=2 c=2 out=2 layout=nchw", {Floats{1, 2, 3, 4}, Floats{10, 20}}),
              (Floats{14, 17, 28, 35}));
}

// The depthwise stage gives 144, 154, 164 and 174, and row o of the 1x1 weights is 4 o + {0, 1, 2, 3}.
TEST(AppVariants, Separable) {
    EXPECT_EQ(output_of_variant("app_patch", "separable h=3 c=4 out=4 kernel=3",
                                {Floats(36, 1), counting(4), counting(16), counting(4)}),
              (Floats{1004, 3549, 6094, 8639}));
}

TEST(AppVariants, PostOps) {
    EXPECT_EQ(output_of_variant("app_chain", "post_ops h=1 c=3 post=linear:2:1"), (Floats{1, 3, 5}));
}

TEST(AppVariants, FullyConnectedWeights) {
    EXPECT_EQ(output_of_variant("app_copy", "fc_weights c=2 h=1 w=3 out=1"), (Floats{0, 3, 1, 4, 2, 5}));
}

}  // namespace
}  // namespace halops::release
