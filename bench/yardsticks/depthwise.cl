// A plain kernel to compare ours with: 3x3 depthwise convolution with padding 1 and ReLU, in NHWC. One work item
// computes 2x2 pixels of 4 channels. For f16 arithmetic, make Channels a half4.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef float4 Channels;

typedef struct {
    Channels first, second, third, fourth;
} Row;

static inline Channels pixel(const __global Channels* input, int x, int y, int width, int height, int slices) {
    return (uint)x < width && (uint)y < height ? input[(y * width + x) * slices] : 0;
}

static inline Row four_pixels(const __global Channels* input, int x, int y, int width, int height, int slices) {
    return (Row){pixel(input, x, y, width, height, slices), pixel(input, x + 1, y, width, height, slices),
                 pixel(input, x + 2, y, width, height, slices), pixel(input, x + 3, y, width, height, slices)};
}

static inline Row three_taps(const __global Channels* weights, int row, int slices) {
    return (Row){weights[row * 3 * slices], weights[(row * 3 + 1) * slices], weights[(row * 3 + 2) * slices]};
}

static inline void accumulate(Channels* left, Channels* right, Row pixels, Row taps) {
    *left = *left + pixels.first * taps.first + pixels.second * taps.second + pixels.third * taps.third;
    *right = *right + pixels.second * taps.first + pixels.third * taps.second + pixels.fourth * taps.third;
}

__kernel void depthwise(const __global Channels* input, const __global Channels* weights, const __global Channels* bias,
                        __global Channels* output, int width, int height, int slices) {
    const int slice = get_global_id(0), x = get_global_id(1) * 2, y = get_global_id(2) * 2;
    if (slice >= slices || x >= width || y >= height) return;
    input += slice;
    weights += slice;
    Channels upper_left = bias[slice], upper_right = upper_left, lower_left = upper_left, lower_right = upper_left;

    // A row of taps serves the upper outputs, and the lower ones a row later, so only one row is live at a time.
    Row pixels = four_pixels(input, x - 1, y - 1, width, height, slices);
#define FILTER_ROW(row)                                                     \
    {                                                                       \
        const Row taps = three_taps(weights, row, slices);                  \
        accumulate(&upper_left, &upper_right, pixels, taps);                \
        pixels = four_pixels(input, x - 1, y + row, width, height, slices); \
        accumulate(&lower_left, &lower_right, pixels, taps);                \
    }
    FILTER_ROW(0)
    FILTER_ROW(1)
    FILTER_ROW(2)

    output += (y * width + x) * slices + slice;
    output[0] = fmax(upper_left, 0);
    if (x + 1 < width) output[slices] = fmax(upper_right, 0);
    if (y + 1 >= height) return;
    output[width * slices] = fmax(lower_left, 0);
    if (x + 1 < width) output[(width + 1) * slices] = fmax(lower_right, 0);
}
