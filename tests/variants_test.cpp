// Forces every entry of the variant list, on sizes one under, at and one over each edge of its tile.
#include <set>

#include "tests/support.h"

namespace halops::tests {
namespace {

std::set<int> around(std::initializer_list<int> edges, int step = 1) {
    std::set<int> sizes;
    for (const int edge : edges) sizes.insert({std::max(step, edge - step), edge, edge + step});
    return sizes;
}

class EveryVariant : public testing::TestWithParam<Variant> {
protected:
    static bool is_texture() { return GetParam().storage == WeightStorage::texture; }
    static bool is(const std::string& generator) { return GetParam().generator == generator; }

    // Every case has the same chain, so that they share a compile. It hides no value, and reads an operand at each
    // tail.
    static void check(const std::string& shape) {
        const Variant& variant = GetParam();
        const bool nchw = variant.layout == Layout::nchw;
        std::string line =
            text(variant.generator, " ", shape, nchw ? (is("fc_weights") ? " order=ok" : " layout=nchw") : "");
        if (is("fc_weights")) return check_line(text(line, " type=", to_string(variant.type)), false);
        if (variant.type != DataType::u8)
            return check_line(text(line, " type=", to_string(variant.type), " post=add:full,leaky_relu:0.5"), true);
        check_line(line + " type=u8 in_q=0.02:100 w_q=per_channel out_q=0.05:120", false);
        check_line(line + " type=s8 in_q=0.02:-9 w_q=0.004:5 out_q=0.05:3", false);
    }

    static void check_line(const std::string& line, bool has_operand) {
        SCOPED_TRACE(line);
        Trial trial(context(), problem(line), sample(problem(line)));
        const Operator layer = trial.create({GetParam().schedule});
        EXPECT_EQ(trial.check(layer).failure, "");
        if (has_operand) {
            EXPECT_EQ(trial.reference().judge(trial.run_onto_operand(layer)).failure, "")
                << "with the output as the operand";
        }
    }

    static std::string depthwise_shape(int rows, int columns, int channels) {
        const Tile& tile = GetParam().tile;
        if (tile.kernel == 0) {
            return text("n=2 h=", 2 * rows, " w=", columns, " c=", channels,
                        " kernel=2x3 stride=2x1 dilation=1x2 pad=same");
        }
        return text("n=2 h=", rows * tile.stride, " w=", columns * tile.stride, " c=", channels,
                    " kernel=", tile.kernel, " stride=", tile.stride, " pad=", tile.kernel / 2);
    }

    static void check_depthwise_edges(const Tile& tile) {
        for (const int rows : around({tile.rows})) {
            for (const int columns : around({tile.columns})) check(depthwise_shape(rows, columns, 3 * tile.channels));
        }
        // The batch of two fills one work group.
        for (const int channels : around({tile.threads / 2 * tile.channels}, tile.channels))
            check(depthwise_shape(1, 1, channels));
    }

    static std::string separable_shape(int rows, int columns, int channels, int out) {
        return text(depthwise_shape(rows, columns, channels), " out=", out, " mid=sigmoid");
    }

    static void check_separable_edges(const Tile& tile) {
        const int step = tile.aligned_input ? 4 : 1;
        for (const int rows : around({tile.patch_rows})) {
            for (const int columns :
                 around({tile.patch_columns, tile.columns * tile.pixel_threads / tile.patch_rows / 2}))
                check(separable_shape(rows, columns, 4, 8));
        }
        for (const int out : around({tile.channels * tile.threads}, step)) check(separable_shape(3, 2, 4, out));
        for (const int channels : around({tile.depth * tile.slices}, step)) check(separable_shape(2, 3, channels, 4));
        if (!tile.aligned_input) check(separable_shape(3, 3, 5, 7) + " multiplier=3");
    }

    static void check_fc_weights_edges(const Tile& tile) {
        for (const int channels : around({tile.threads * tile.columns})) {
            for (const int positions : around({tile.pixel_threads * tile.rows})) {
                for (const char* trained : {"nchw", "nhwc"}) {
                    check(text("c=", channels, " h=1 w=", positions, " out=", 3 * tile.channels, " trained=", trained));
                }
            }
        }
    }

    static void check_conv_edges(const Tile& tile, int kernel) {
        const int in_step = tile.aligned_input ? 4 : 1;
        const int out_step = tile.aligned_output || is_texture() ? 4 : 1;
        const std::string window = text(" kernel=", kernel, " pad=same");
        for (const int pixels : around({tile.columns, tile.columns * tile.pixel_threads})) {
            check(text("h=1 w=", pixels, " c=4 out=8", window));
        }
        for (const int out : around({tile.channels, tile.channels * tile.threads}, out_step)) {
            check(text("n=2 h=3 w=2 c=4 out=", out, window));
        }
        for (const int channels : around({tile.depth * tile.slices}, in_step))
            check(text("h=2 w=3 c=", channels, " out=4", window));
        check(text("n=2 h=5 w=4 c=", 6 * in_step, " out=", 6 * out_step, is_texture() ? "" : " groups=2",
                   " stride=2x1 dilation=1x2", window));
    }
};

TEST_P(EveryVariant, IsRightAtItsTileEdges) {
    const Variant& variant = GetParam();
    if (is("depthwise")) return check_depthwise_edges(variant.tile);
    if (is("separable")) return check_separable_edges(variant.tile);
    if (is("post_ops")) {
        for (const int pixels : around({variant.tile.threads}))
            check(text("h=1 w=", pixels, " c=", variant.tile.channels));
        return;
    }
    if (is("fc_weights")) return check_fc_weights_edges(variant.tile);
    // Each kernel size is a compile; the other types and storages share this one's schedule.
    const bool all_sizes = variant.type == DataType::f32 && variant.storage == WeightStorage::buffer;
    for (const int kernel : all_sizes ? std::vector{1, 3, 5} : std::vector{3}) check_conv_edges(variant.tile, kernel);
}

// Small enough for Oclgrind, which runs it too.
TEST_P(EveryVariant, IsRightOnOneShapeWithTails) {
    const Tile& tile = GetParam().tile;
    if (is("depthwise")) return check(depthwise_shape(tile.rows + 1, tile.columns + 1, tile.channels));
    if (is("post_ops")) return check(text("n=2 h=3 w=2 c=", 3 * tile.channels));
    if (is("fc_weights")) return check(text("c=67 h=1 w=5 out=", 2 * tile.channels));
    // More than one step, so that local memory is reused.
    if (is("separable"))
        return check(separable_shape(1, 3, tile.depth * tile.slices + (tile.aligned_input ? 4 : 1),
                                     tile.aligned_output ? 12 : 7));
    const int channels = tile.depth * tile.slices / 32 * 4 + (tile.aligned_input ? 4 : 5);
    check(text("h=3 w=3 c=", channels, " out=", tile.aligned_output || is_texture() ? 12 : 7, " kernel=3 pad=1"));
}

// Every convolution runs the packing variants.
std::vector<Variant> operator_variants() {
    std::vector<Variant> variants;
    for (const Variant& variant : builtin_variants()) {
        if (std::string(variant.generator) != "pack_weights") variants.push_back(variant);
    }
    return variants;
}

INSTANTIATE_TEST_SUITE_P(Variants, EveryVariant, testing::ValuesIn(operator_variants()), [](const auto& info) {
    const Variant& variant = info.param;
    return text(variant.generator, "_", to_string(variant.type), variant.layout == Layout::nchw ? "_nchw_" : "_nhwc_",
                variant.schedule);
});

}  // namespace
}  // namespace halops::tests
