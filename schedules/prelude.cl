// What kernels call but Halide cannot express: each function is one instruction, or one of OpenCL's own functions.
// A kernel's text holds only those that it uses.
//
// Each starts with a line "//: NAME", and ends at a blank line. {N} stands for the width of its vectors, and is empty
// for a scalar. The first line may go on with "uses OTHER", and with "if fixed_SCALAR == VALUE" where a function has
// several forms.

//: divide
// A quotient, by the inverse and the shift that the host has prepared for the divisor.
static inline int halops_divide(int n, uint inverse, uint shift) { return mul_hi((uint)n << 1, inverse) >> shift; }

//: hidden_zero
// Zero, in a form that the driver cannot fold.
static inline int halops_hidden_zero(void) { return get_global_offset(0); }

//: texel
// Zero outside the image. Mesa's compiler crashes if an image is passed to a function that it has not inlined.
__constant sampler_t halops_bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
static inline __attribute__((always_inline)) float4 halops_texel(__read_only image2d_t image, int x, int y) {
    return read_imagef(image, halops_bordered, (int2)(x, y));
}

//: half
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

//: from_half
static inline float{N} halops_from_half{N}(ushort{N} bits) { return vload_half{N}(0, (const __private half*)&bits); }

//: to_half
static inline ushort{N} halops_to_half{N}(float{N} value) {
    ushort{N} bits;
    vstore_half{N}_rte(value, 0, (__private half*)&bits);
    return bits;
}

//: round
// Ties away from zero; NaN gives zero.
static inline int{N} halops_round{N}(float{N} value) { return convert_int{N}_sat(round(value)); }
