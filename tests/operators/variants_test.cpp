// Forces every entry of the variant list, on sizes one under, at and one over each edge of its tile.
#include <cstdlib>
#include <map>
#include <set>

#include "halops/profile.h"
#include "tests/support.h"

namespace halops::tests {
namespace {

std::set<int> around(std::initializer_list<int> edges, int step = 1) {
    std::set<int> sizes;
    for (const int edge : edges) sizes.insert({std::max(step, edge - step), edge, edge + step});
    return sizes;
}

// NVIDIA's compiler multiplies in f16 without listing the extension.
bool multiplies_in_f16(const DeviceInfo& device) {
    return count(device.extensions, "cl_khr_fp16") > 0 || profile_of(device) == "nvidia";
}

class EveryVariant : public testing::TestWithParam<Variant> {
protected:
    void SetUp() override {
        const DeviceInfo& device = context().device();
        if (!GetParam().tile.fast || GetParam().type != DataType::f16 || multiplies_in_f16(device)) return;
        ASSERT_EQ(std::getenv("HALOPS_EXPECT_F16"), nullptr) << device.name << " lacks cl_khr_fp16";
        GTEST_SKIP() << "this device lacks cl_khr_fp16; on x86-64, the tile edges are tested on one that has it";
    }
};

const Variant& variant() {
    return EveryVariant::GetParam();
}

bool is_texture() {
    return variant().storage == WeightStorage::texture;
}

bool has_pointwise_form() {
    const std::vector<Variant> all = builtin_variants();
    return std::any_of(all.begin(), all.end(), [](const Variant& other) {
        return other.generator == std::string("pointwise") && other.schedule == std::string(variant().schedule) &&
               other.type == variant().type;
    });
}

void check_line(const std::string& line) {
    SCOPED_TRACE(line);
    Trial trial(context(), problem(line), sample(problem(line)));
    const Options options = forcing(variant());
    const Operator layer = trial.create(options);
    EXPECT_EQ(trial.check(layer, options.precision).failure, "");
    if (count(line, "add:full") > 0) {
        EXPECT_EQ(trial.reference().judge(trial.run_onto_operand(layer), options.precision).failure, "")
            << "with the output as the operand";
    }
}

// Completes the problem from the variant and the operator's keys. Every case has the same chain, so that they share a
// compile. It hides no value, and reads an operand at each tail.
void check(const std::string& shape) {
    std::string line = text(variant().generator, " ", shape);
    if (variant().layout == Layout::nchw) line += has_key(variant(), "layout") ? " layout=nchw" : " order=ok";
    // These are compiled for a size, and take no unsigned type.
    if (variant().generator == std::string("scan"))
        return check_line(text(line, " type=s", 8 * size_of(variant().type)));
    if (variant().type != DataType::u8 || !has_key(variant(), "out_q"))
        return check_line(text(line, " type=", to_string(variant().type),
                               takes_operands(variant()) ? " post=add:full,leaky_relu:0.5" : ""));
    check_line(
        text(line, " type=u8 in_q=0.02:100 out_q=0.05:120", has_key(variant(), "w_q") ? " w_q=per_channel" : ""));
    // Warpgroups take only symmetric weights.
    const char* weights = variant().tile.stages > 1 ? " w_q=0.004:0" : " w_q=0.004:5";
    check_line(text(line, " type=s8 in_q=0.02:-9 out_q=0.05:3", has_key(variant(), "w_q") ? weights : ""));
}

std::string depthwise_shape(int rows, int columns, int channels) {
    const Tile& tile = variant().tile;
    if (tile.kernel == 0) {
        return text("n=2 h=", 2 * rows, " w=", columns, " c=", channels,
                    " kernel=2x3 stride=2x1 dilation=1x2 pad=same");
    }
    return text("n=2 h=", rows * tile.stride, " w=", columns * tile.stride, " c=", channels, " kernel=", tile.kernel,
                " stride=", tile.stride, " pad=", tile.kernel / 2);
}

int depthwise_lanes(const Tile& tile) {
    return tile.local ? 4 : tile.channels;
}

void check_depthwise_edges(const Tile& tile) {
    const int lanes = depthwise_lanes(tile);
    for (const int rows : around({tile.rows})) {
        for (const int columns : around({tile.columns})) check(depthwise_shape(rows, columns, 3 * lanes));
    }
    if (tile.stack > 1) {
        for (const int rows : around({tile.rows * tile.stack})) {
            for (const int channels : around({tile.threads * tile.channels}, lanes))
                check(depthwise_shape(rows, tile.columns + 1, channels));
        }
        return;
    }
    // The batch of two fills one work group.
    for (const int channels : around({tile.threads / 2 * tile.channels}, tile.channels))
        check(depthwise_shape(1, 1, channels));
}

std::string separable_shape(int rows, int columns, int channels, int out) {
    return text(depthwise_shape(rows, columns, channels), " out=", out, " mid=sigmoid");
}

void check_separable_edges(const Tile& tile) {
    const int step = tile.aligned_input ? 4 : 1;
    for (const int rows : around({tile.patch_rows})) {
        for (const int columns : around({tile.patch_columns, tile.columns * tile.pixel_threads / tile.patch_rows / 2}))
            check(separable_shape(rows, columns, 4, 8));
    }
    for (const int out : around({tile.channels * tile.threads}, step)) check(separable_shape(3, 2, 4, out));
    for (const int channels : around({tile.depth * tile.slices}, step)) check(separable_shape(2, 3, channels, 4));
    if (!tile.aligned_input) check(separable_shape(3, 3, 5, 7) + " multiplier=3");
}

// Each size is that of the depthwise stage's output.
std::string expansion_shape(int rows, int columns, int in, int expanded, int out) {
    const bool projects = has_key(variant(), "out");
    return text(depthwise_shape(rows, columns, in), " expanded=", expanded, " expand=sigmoid mid=tanh",
                projects ? text(" out=", out) : text(" squeezed=", out - 1, " squeeze=tanh gate=sigmoid"));
}

void check_expansion_edges(const Tile& tile) {
    const int in = tile.matrix ? 8 : 4, chunk = tile.matrix ? 32 : 4;
    for (const int more : {-1, 0, 1}) {
        // A lazy tile takes no image that is larger than itself.
        const int down = tile.lazy ? std::min(more, 0) : more, across = tile.lazy ? std::min(-more, 0) : -more;
        check(expansion_shape(tile.rows + down, tile.columns + across, in, 4, 4));
        check(expansion_shape(2, 3, std::max(chunk + more * in, in), tile.depth + 4 * more,
                              std::max(tile.channels, 8) + 4 * more));
    }
    if (!has_key(variant(), "out")) {
        check(text("h=", tile.kernel, " w=", tile.kernel + 1, " c=", in, " expanded=", tile.depth + 4,
                   " kernel=", tile.kernel, " stride=", tile.stride, " pad=", tile.kernel - tile.stride, ",0,0,1"));
    }
}

std::string expansion_tails(const Tile& tile) {
    return expansion_shape(2, 3, 8, tile.depth - 4, 4);
}

std::string gated_shape(int pixels, int channels, int squeezed) {
    return text("n=2 h=1 w=", pixels, " c=", channels, " squeezed=", squeezed, " mid=swish gate=sigmoid");
}

void check_gated_edges(const Tile& tile) {
    for (const int pixels : around({tile.slices * tile.columns})) check(gated_shape(pixels, 4, 3));
    for (const int channels : around({tile.channels * tile.threads}, 4)) check(gated_shape(3, channels, 4));
    for (const int squeezed : around({tile.slices, tile.slices * tile.threads - 1})) check(gated_shape(2, 8, squeezed));
    for (const int shares : around({tile.depth})) check(gated_shape(1, shares * tile.channels * tile.threads, 2));
    // Each part of an image then has several steps.
    check("n=3 h=67 w=71 c=12 squeezed=5 mid=swish gate=sigmoid");
}

void check_fc_weights_edges(const Tile& tile) {
    for (const int channels : around({tile.threads * tile.columns})) {
        for (const int positions : around({tile.pixel_threads * tile.rows})) {
            for (const char* trained : {"nchw", "nhwc"}) {
                check(text("c=", channels, " h=1 w=", positions, " out=", 3 * tile.channels, " trained=", trained));
            }
        }
    }
}

// The input channels in one term of the sum.
int per_term(const Tile& tile) {
    return tile.dot || tile.matrix ? static_cast<int>(4 / size_of(variant().type)) : 1;
}

void check_conv_edges_with(const Tile& tile, int kernel) {
    const int quad = 4 * per_term(tile);
    const int in_step = tile.aligned_input ? quad : 1;
    const int out_step = tile.stages > 1 ? 8 : tile.aligned_output || is_texture() ? 4 : 1;
    const std::string window = text(" kernel=", kernel, " pad=same");
    for (const int pixels : around({tile.columns, tile.columns * tile.pixel_threads})) {
        check(text("h=1 w=", pixels, " c=", quad, " out=8", window));
    }
    for (const int out : around({tile.channels, tile.channels * tile.threads}, out_step)) {
        check(text("n=2 h=3 w=2 c=", quad, " out=", out, window));
    }
    for (const int channels : around({tile.depth * tile.slices * per_term(tile)}, in_step))
        check(text("h=2 w=3 c=", channels, " out=", std::max(out_step, 4), window));
    // Each slot of local memory is used again, after one that is still being read.
    if (tile.stages > 1) check(text("h=1 w=2 c=", (tile.stages + 2) * tile.depth * per_term(tile), " out=8", window));
    check(text("n=2 h=5 w=4 c=", 6 * std::max(in_step, per_term(tile)), " out=", 6 * out_step,
               is_texture() ? "" : " groups=2", " stride=2x1 dilation=1x2", window));
}

std::string patch_shape(int rows, int columns, int runs, int out, int groups = 1) {
    return text(depthwise_shape(rows, columns, groups * runs * variant().tile.depth), " out=", groups * out,
                " groups=", groups);
}

void check_patch_edges(const Tile& tile) {
    const int step = tile.aligned_output ? std::min(tile.channels, 4) : 1;
    for (const int rows : around({tile.rows})) {
        for (const int columns : around({tile.columns})) check(patch_shape(rows, columns, 1, tile.channels));
    }
    for (const int out : around({tile.channels}, step)) check(patch_shape(1, 2, 3, out));
    for (const int groups : around({tile.threads / 4})) check(patch_shape(1, 1, 2, 2 * tile.channels, groups));
    // Such a sum is added up in blocks.
    if (tile.channels % 4 == 0 && variant().type == DataType::f32) check(patch_shape(1, 1, 72 / tile.depth, 4));
}

// A 1x1 kernel has code of its own, and costs a compile. A schedule's other types and storages can do without it.
void check_conv_edges(const Tile& tile) {
    if (tile.patch) return check_patch_edges(tile);
    check_conv_edges_with(tile, 3);
    if ((!is_texture() && variant().type == DataType::f32 && !tile.matrix) ||
        (tile.matrix && variant().type == DataType::f16) || has_pointwise_form() || tile.dot)
        check_conv_edges_with(tile, 1);
}

// They all have one window and two slabs of channels, and so share a compile.
std::string stem_shape(const Tile& tile, int rows, int columns, int out) {
    return text("h=", 2 * rows, " w=", columns, " c=3 out=", tile.channels + out,
                " kernel=2x3 stride=2x1 dilation=1x2 pad=same in_layout=nchw expression=read(full)");
}

void check_stem_edges(const Tile& tile) {
    const int rows = tile.columns * tile.pixel_threads / tile.patch_columns;
    for (const int more : {-1, 0, 1})
        check(stem_shape(tile, rows + more, tile.patch_columns + more, tile.channels - (more == 0 ? 0 : 4)));
    check("n=2 " + stem_shape(tile, 1, tile.patch_columns + 1, 4));
}

void check_post_ops_edges(const Tile& tile) {
    for (const int pixels : around({tile.threads * tile.columns})) check(text("h=1 w=", pixels, " c=", tile.channels));
    check_line("post_ops h=5 w=4 c=3 type=f16 out_type=s8 out_q=0.02:3 post=mul:channel:0.01:-4,add:2x5x1x1");
    check_line("post_ops h=5 w=4 c=3 type=u8 in_q=0.02:3 out_type=f16 layout=nchw post=mul:channel");
}

std::string pool_tails(const Tile& tile) {
    if (tile.kernel > 0)
        return "kind=average rounding=ceil " + depthwise_shape(tile.rows + 1, tile.columns + 1, 3 * tile.channels);
    return text("kind=average n=2 h=5 w=4 c=", 3 * tile.channels,
                " kernel=3x2 stride=2x1 dilation=1x2 pad=1,0,0,1 rounding=ceil");
}

void check_pool_edges(const Tile& tile) {
    const int kernel = tile.kernel > 0 ? tile.kernel : 3, stride = std::max(tile.stride, 1);
    for (const char* kind : {"max", "average"}) {
        for (const int rows : tile.kernel > 0 ? around({tile.rows}) : std::set{1}) {
            for (const int pixels : around({tile.threads * tile.columns}))
                check(text("kind=", kind, " h=", rows * stride, " w=", pixels * stride, " c=", tile.channels,
                           " kernel=", kernel, " stride=", stride, " pad=", (kernel - 1) / 2));
        }
    }
}

// These two take more than one step, so that local memory is reused.
std::string conv_tails(const Tile& tile) {
    if (tile.patch) return patch_shape(1, 2, 2, tile.aligned_output ? std::min(tile.channels, 4) : tile.channels + 1);
    const int channels = tile.depth * tile.slices / 32 * 4 + (tile.aligned_input ? 4 : 5);
    return text("h=3 w=3 c=", channels * per_term(tile) - (per_term(tile) > 1 && !tile.aligned_input ? 1 : 0), " out=",
                tile.stages > 1                       ? 24
                : tile.aligned_output || is_texture() ? 12
                                                      : 7,
                tile.stages > 1 ? " kernel=2 pad=1" : " kernel=3 pad=1");
}

std::string separable_tails(const Tile& tile) {
    return separable_shape(1, 3, tile.depth * tile.slices + (tile.aligned_input ? 4 : 1), tile.aligned_output ? 12 : 7);
}

// Phases with 4, 2, 2 and 1 taps.
std::string transposed_shape(const Tile& tile, int columns, int out) {
    return text("h=1 w=", columns, " c=", tile.aligned_input ? 4 * per_term(tile) : 5, " out=", out,
                " kernel=3 stride=2 pad=1 output_pad=1");
}

void check_transposed_edges(const Tile& tile) {
    for (const int pixels : around({tile.columns * tile.pixel_threads})) check(transposed_shape(tile, pixels, 4));
    for (const int out : around({tile.channels * tile.threads}, tile.aligned_output ? 4 : 1))
        check(transposed_shape(tile, 3, out));
    check(text("n=2 h=3 w=2 c=", 8 * per_term(tile), " out=8 groups=2 kernel=4x5 stride=4x3 dilation=2x1 pad=3,0,1,2"));
}

std::string matmul_shape(int rows, int terms, int out) {
    return text("n=2 h=1 w=", rows, " c=", 2 * terms + 1, " out=", out);
}

void check_matmul_edges(const Tile& tile) {
    for (const int rows : around({tile.columns * tile.pixel_threads})) check(matmul_shape(rows, 2, 4));
    for (const int out : around({tile.channels * tile.threads}, 4)) check(matmul_shape(3, 2, out));
    for (const int terms : around({tile.depth * tile.slices * per_term(tile) / 2})) check(matmul_shape(3, terms, 4));
    check("n=2 h=1 w=5 c=40 out=12 transpose_right=yes right_batch=1x3");
}

void check_copy_edges(const Tile& tile) {
    for (const int vectors : around({tile.threads * tile.columns}))
        check(text("h=1 w=", vectors, " c=", tile.channels));
    check(text("h=", tile.channels, " w=70 c=3 order=0,3,2,1"));
    check(text("h=3 w=4 c=", tile.channels, " borders=0:0,2:1,1:3,0:0 border_mode=reflect"));
}

std::string copy_tails(const Tile& tile) {
    return text("h=3 w=", tile.channels, " c=3 slices=0,2:2:-1,0,0 borders=0:1,1:0,0:0,1:1 border_value=7");
}

void check_resize_edges(const Tile& tile) {
    for (const int rows : around({tile.rows})) {
        for (const int columns : around({tile.threads}))
            check(text("h=3 w=5 c=", tile.channels, " mode=bilinear size=", rows, "x", columns));
    }
}

void check_image_edges(const Tile& tile) {
    for (const int rows : around({tile.rows})) {
        for (const int columns : around({tile.threads})) check(text("format=nv21 h=5 w=7 size=", rows, "x", columns));
    }
}

// `kinds` each run on rows that lie as the schedule likes them. The longest take more than one step.
void check_rows(const std::vector<const char*>& kinds, const std::set<int>& row_vectors,
                const std::set<int>& term_vectors) {
    const Tile& tile = variant().tile;
    for (const char* kind : kinds) {
        for (const int rows : row_vectors) {
            for (const int terms : term_vectors) {
                check_line(text(variant().generator, " h=1 kind=", kind,
                                tile.row_by_row ? text(" axes=c w=", rows, " c=", terms * tile.channels)
                                                : text(" axes=w w=", terms + 1, " c=", rows * tile.channels)));
            }
        }
    }
}

void check_row_edges(const Tile& tile) {
    check_rows(variant().generator == std::string("reduce")
                   ? std::vector{"sum", "min type=f16", "argmax type=s8"}
                   : std::vector{"softmax", "layer scale=yes bias=yes type=f16"},
               around({tile.threads}), around({tile.slices * tile.columns}));
}

std::string row_tails(const Tile& tile) {
    return text("kind=", variant().generator == std::string("reduce") ? "mean" : "layer",
                " n=2 h=3 w=5 c=", 3 * tile.channels, tile.row_by_row ? " axes=hc" : " axes=nw");
}

// Rows of two pieces, in a sum that is kept.
std::string gather_norm_tails(const Tile& tile) {
    return text("h=2 w=5 c=", 6 * tile.channels, " places=7 images=2 pieces=2 keep=f16 ",
                "expression=read(full:f16);read(full);add(x0,x1) tail=read(channel);mul(x0,x1)");
}

void check_gather_norm_edges(const Tile& tile) {
    const int step = tile.slices * tile.columns;
    for (const int rows : around({tile.threads})) {
        for (const int vectors : around({step})) {
            // A row that is held in registers is at most one step long.
            if (tile.columns > 1 && vectors > step) continue;
            const std::string shape = text("h=2 w=", rows, " c=", vectors * tile.channels);
            check_line(text("gather_norm ", shape, " keep=f32 expression=read(full);read(full:f16);add(x0,x1)"));
            check_line(text("gather_norm ", shape, " type=f16 places=9 images=2 index_type=s64 blanks=yes",
                            " expression=read(full:f16)"));
        }
    }
}

// A part of a row has 256 terms, or four times k. The longest rows take three rounds.
void check_top_k_edges(const Tile& /*tile*/) {
    for (const int terms : around({256, 512})) check(text("h=2 w=", terms, " k=3"));
    for (const char* shape : {"w=1 k=1", "w=300 c=3 k=300", "w=1500 k=70 smallest=yes", "w=563 k=70"}) check(shape);
}

void check_gather_edges(const Tile& tile) {
    for (const int indices : around({tile.threads})) check(text("w=9 c=", tile.channels, " indices=", indices));
    check(text("h=3 w=40 c=", 2 * tile.channels, " indices=7 by_row=yes index_type=s32",
               tile.channels == 1 ? " by_channel=yes" : ""));
}

void check_scatter_edges(const Tile& tile) {
    check_gather_edges(tile);
    if (size_of(variant().type) < 4) return;
    for (const char* type : size_of(variant().type) == 4 ? std::vector{"f32", "s32"} : std::vector{"s64"})
        check_line(text("scatter h=2 w=5 c=3 indices=17 by_channel=yes combine=add type=", type));
}

void check_interpolate_edges(const Tile& tile) {
    for (const int indices : around({tile.threads})) check(text("w=9 taps=2 c=", tile.channels, " indices=", indices));
    for (const int taps : around({4}))
        check(text("h=2 w=9 indices=3 by_row=yes c=", 2 * tile.channels, " taps=", taps));
}

void check_scan_edges(const Tile& tile) {
    for (const char* type : size_of(variant().type) == 4 ? std::vector{"f32", "s32"} : std::vector{"s64"}) {
        const int block = tile.columns * (tile.local ? tile.threads : 1);
        for (const int terms : around({block, tile.local || tile.row_by_row ? 3 * block : block * block * block})) {
            for (const char* totals : tile.row_by_row ? std::vector{"no"} : std::vector{"no", "yes"})
                check_line(text("scan combine=add h=2 c=", tile.local ? 1 : 3, " w=", terms, " totals=", totals,
                                " type=", type));
        }
    }
}

void check_recurrence_edges(const Tile& tile) {
    for (const char* cell : {"plain", "lstm", "gru reverse=yes", "gru_reset_first"}) {
        for (const int units : {1, tile.depth + 1, tile.local ? tile.threads : tile.threads + 1})
            check(text("h=6 w=2 c=", units, " cell=", cell));
    }
}

void check_attention_edges(const Tile& tile) {
    const int queries = tile.columns * (tile.matrix ? tile.threads : 1) * (tile.stages > 1 ? 4 : 1),
              keys = tile.matrix ? tile.depth : tile.channels;
    const int lanes = (tile.aligned_input ? 4 : 1) * (tile.matrix ? 2 : 1);
    const auto check_one = [&](const std::string& line) {
        check_line(text("attention ", line, " type=", to_string(variant().type)));
    };
    for (const int count : around({keys}))
        check_one(text("n=2 h=2 w=", queries + count - keys, " keys=", count, " c=", tile.channels, " scale=0.5"));
    check_one(text("h=2 w=3 keys=", 3 * keys + 5, " c=", lanes, " out=", tile.channels + (tile.matrix ? -lanes : lanes),
                   " order=nhw scale=8"));
    check_one(text("n=2 h=3 w=40 keys=2 c=", lanes, " order=wnh add=hwc mask=nwc clear=nan"));
    check_one(
        text("n=4 h=4 w=9 keys=3 c=", lanes, " heads_per_key=2 share_keys=yes add=nhc period=2 mask=wc clear=hidden"));
    for (const int ahead : {0, 1, keys + 3})
        check_one(text("h=2 w=", queries + 5, " keys=", queries + 2 * keys, " c=", lanes, " causal=", ahead));
    check_one(text("n=2 h=3 w=40 keys=2 c=", lanes, " add=nc add_type=f32 mask=wc mask_hides=yes fill=-3.4e38"));
}

struct Cases {
    void (*check_edges)(const Tile&);
    std::string (*shape_with_tails)(const Tile&);  // Small enough for Oclgrind, which runs it too.
};

Cases cases() {
    const std::map<std::string, Cases> by_generator = {
        {"depthwise",
         {check_depthwise_edges,
          [](const Tile& t) { return depthwise_shape(t.rows + 1, t.columns + 1, depthwise_lanes(t)); }}},
        {"conv", {check_conv_edges, conv_tails}},
        {"separable", {check_separable_edges, separable_tails}},
        {"inverted_residual", {check_expansion_edges, expansion_tails}},
        {"expanded_depthwise", {check_expansion_edges, expansion_tails}},
        {"stem", {check_stem_edges, [](const Tile& t) { return stem_shape(t, 3, 5, 4); }}},
        {"squeeze_excite",
         {check_gated_edges, [](const Tile& t) { return gated_shape(t.slices + 1, t.channels * t.threads + 4, 5); }}},
        {"post_ops", {check_post_ops_edges, [](const Tile& t) { return text("n=2 h=3 w=2 c=", 3 * t.channels); }}},
        {"fc_weights",
         {check_fc_weights_edges, [](const Tile& t) { return text("c=67 h=1 w=5 out=", 2 * t.channels); }}},
        {"pool", {check_pool_edges, pool_tails}},
        {"conv_transpose",
         {check_transposed_edges, [](const Tile& t) { return transposed_shape(t, 3, t.aligned_output ? 4 : 3); }}},
        {"matmul",
         {check_matmul_edges, [](const Tile& t) { return matmul_shape(3, t.depth, t.aligned_output ? 4 : 3); }}},
        {"copy", {check_copy_edges, copy_tails}},
        {"resize",
         {check_resize_edges,
          [](const Tile& t) { return text("n=2 h=3 w=2 c=", 3 * t.channels, " mode=bilinear size=5x3"); }}},
        {"image", {check_image_edges, [](const Tile&) { return text("format=nv21 h=5 w=7 crop=1,1,3,5 size=5x2"); }}},
        {"reduce", {check_row_edges, row_tails}},
        {"normalize", {check_row_edges, row_tails}},
        {"gather_norm", {check_gather_norm_edges, gather_norm_tails}},
        {"gather", {check_gather_edges, [](const Tile& t) { return text("h=2 w=5 indices=9 c=", t.channels); }}},
        {"scatter", {check_scatter_edges, [](const Tile&) { return text("h=2 w=7 indices=5 c=3"); }}},
        {"interpolate",
         {check_interpolate_edges, [](const Tile& t) { return text("h=2 w=5 indices=9 taps=3 c=", t.channels); }}},
        {"scan",
         {check_scan_edges,
          [](const Tile& t) { return text("combine=max h=2 w=", t.local ? t.columns * t.threads + 3 : 19); }}},
        {"attention", {check_attention_edges, [](const Tile&) { return text("h=2 w=5 keys=7 c=8 add=wc"); }}},
        {"recurrence", {check_recurrence_edges, [](const Tile&) { return text("cell=lstm h=5 w=2 c=3"); }}},
        {"top_k", {check_top_k_edges, [](const Tile&) { return text("w=259 k=4"); }}},
    };
    const auto row = by_generator.find(variant().generator);
    if (row == by_generator.end()) throw std::runtime_error(text(variant().generator, " needs a row in this table"));
    return row->second;
}

void check_tails() {
    check(cases().shape_with_tails(variant().tile));
    if (has_pointwise_form()) check("n=3 h=1 w=3 c=32 out=12");
}

TEST_P(EveryVariant, IsRightAtItsTileEdges) {
    cases().check_edges(variant().tile);
    check_tails();
}

// For the drivers on which the edges would take too long.
TEST_P(EveryVariant, IsRightOnOneShapeWithTails) {
    check_tails();
}

INSTANTIATE_TEST_SUITE_P(Variants, EveryVariant, testing::ValuesIn(operator_variants()), [](const auto& info) {
    const Variant& variant = info.param;
    return text(variant.generator, "_", to_string(variant.type), variant.layout == Layout::nchw ? "_nchw_" : "_nhwc_",
                variant.schedule);
});

}  // namespace
}  // namespace halops::tests
