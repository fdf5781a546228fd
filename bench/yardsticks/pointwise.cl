// A plain kernel to compare ours with: 1x1 convolution with ReLU, in NHWC. One work item computes 4 pixels of
// 8 channels, and a step adds 4 input channels. For f16 arithmetic, make Channels a half4.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef float4 Channels;

// A slice is 4 channels. The weights are indexed [pair of output slices][input slice][output slice][input channel].
__kernel void pointwise(const __global Channels* input, const __global Channels* weights, const __global Channels* bias,
                        __global Channels* output, int pixels, int input_slices, int output_slices) {
    const int pair = get_global_id(0), start = get_global_id(1) * 4;
    if (pair * 2 >= output_slices || start >= pixels) return;
    Channels low[4], high[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        low[i] = bias[pair * 2];
        high[i] = bias[pair * 2 + 1];
    }
    const __global Channels* block = weights + pair * input_slices * 8;
    for (int slice = 0; slice < input_slices; ++slice, block += 8) {
        Channels values[4];
#pragma unroll
        for (int i = 0; i < 4; ++i) values[i] = input[min(start + i, pixels - 1) * input_slices + slice];
#define ACCUMULATE(sums, lane, index) \
    _Pragma("unroll") for (int i = 0; i < 4; ++i) sums[i] += values[i].lane * block[index]
        ACCUMULATE(low, x, 0);
        ACCUMULATE(low, y, 1);
        ACCUMULATE(low, z, 2);
        ACCUMULATE(low, w, 3);
        ACCUMULATE(high, x, 4);
        ACCUMULATE(high, y, 5);
        ACCUMULATE(high, z, 6);
        ACCUMULATE(high, w, 7);
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        if (start + i < pixels) {
            __global Channels* pixel = output + (start + i) * output_slices + pair * 2;
            pixel[0] = fmax(low[i], 0);
            pixel[1] = fmax(high[i], 0);
        }
    }
}
