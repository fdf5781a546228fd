// The descriptions of the common copies.
#include <algorithm>

#include "halops/copy.h"
#include "runtime/base/tensors.h"

namespace halops {
namespace {

// A count that is not positive gives an extent of zero, which validation refuses.
int64_t share(int64_t extent, int64_t count) {
    return count > 0 ? extent / count : 0;
}

int64_t times(int64_t a, int64_t b) {
    return detail::saturating_product({a, b});
}

// The input's axes and the output's are named by letters, slowest first: those of the pixels, a bar, and those of the
// channels.
CopyDesc rearranged(const TensorDesc& input, std::string from, std::string to,
                    const std::vector<std::pair<char, int64_t>>& extents, const Dims& output) {
    for (std::string* axes : {&from, &to}) {
        const size_t bar = axes->find('|');
        const std::string pixels = axes->substr(0, bar), channels = axes->substr(bar + 1);
        *axes = "n" + (input.layout == Layout::nhwc ? pixels + channels : channels + pixels);
    }
    CopyDesc desc{input};
    desc.shape.assign(from.size(), input.shape.n);
    for (const auto& [letter, extent] : extents) desc.shape[from.find(letter)] = extent;
    for (const char letter : to) desc.order.push_back(static_cast<int64_t>(from.find(letter)));
    desc.output_shape = output;
    return desc;
}

CopyDesc spread_channels(const TensorDesc& input, int64_t block, const char* from) {
    const auto [n, h, w, c] = input.shape;
    const int64_t left = share(c, times(block, block));
    return rearranged(input, from, "hywx|c", {{'h', h}, {'w', w}, {'y', block}, {'x', block}, {'c', left}},
                      {n, times(h, block), times(w, block), left});
}

}  // namespace

CopyDesc CopyDesc::to_layout(const TensorDesc& input, Layout layout) {
    CopyDesc desc{input};
    desc.output_layout = layout;
    return desc;
}

CopyDesc CopyDesc::channel_shuffle(const TensorDesc& input, int64_t groups) {
    const auto [n, h, w, c] = input.shape;
    return rearranged(input, "hw|gi", "hw|ig", {{'h', h}, {'w', w}, {'g', groups}, {'i', share(c, groups)}},
                      input.shape);
}

CopyDesc CopyDesc::depth_to_space(const TensorDesc& input, int64_t block) {
    return spread_channels(input, block, "hw|yxc");
}

CopyDesc CopyDesc::pixel_shuffle(const TensorDesc& input, int64_t block) {
    return spread_channels(input, block, "hw|cyx");
}

CopyDesc CopyDesc::space_to_depth(const TensorDesc& input, int64_t block) {
    const int64_t h = share(input.shape.h, block), w = share(input.shape.w, block), c = input.shape.c;
    return rearranged(input, "hywx|c", "hw|yxc", {{'h', h}, {'w', w}, {'y', block}, {'x', block}, {'c', c}},
                      {input.shape.n, h, w, times(c, times(block, block))});
}

CopyDesc CopyDesc::pad(const TensorDesc& input, Border rows, Border columns, BorderMode mode) {
    CopyDesc desc{input};
    desc.borders = input.layout == Layout::nhwc ? std::vector<Border>{{}, rows, columns, {}}
                                                : std::vector<Border>{{}, {}, rows, columns};
    desc.border_mode = mode;
    return desc;
}

}  // namespace halops
