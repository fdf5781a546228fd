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

//: half_texel uses texel
static inline __attribute__((always_inline)) half4 halops_half_texel(__read_only image2d_t image, int x, int y) {
#ifdef cl_khr_fp16
    return read_imageh(image, halops_bordered, (int2)(x, y));
#else
    return convert_half4(halops_texel(image, x, y));
#endif
}

//: portable_dot
// The sum of four products of signed bytes, added to `sum`.
static inline int halops_portable_dot(uint a, uint b, int sum) {
    const int4 x = convert_int4(as_char4(a)), y = convert_int4(as_char4(b));
    return sum + x.s0 * y.s0 + x.s1 * y.s1 + x.s2 * y.s2 + x.s3 * y.s3;
}

//: one_dot if fixed_dot == 0 uses portable_dot
#define halops_one_dot(a, b, sum) halops_portable_dot(a, b, sum)

//: one_dot if fixed_dot == 1 uses portable_dot
#ifdef cl_khr_integer_dot_product
#define halops_one_dot(a, b, sum) (dot_4x8packed_ss_int(a, b) + (sum))
#else
#define halops_one_dot(a, b, sum) halops_portable_dot(a, b, sum)
#endif

//: one_dot if fixed_dot == 2 uses portable_dot
#ifdef cl_arm_integer_dot_product_int8
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#define halops_one_dot(a, b, sum) (arm_dot(as_char4(a), as_char4(b)) + (sum))
#else
#define halops_one_dot(a, b, sum) halops_portable_dot(a, b, sum)
#endif

//: one_dot if fixed_dot == 3 uses portable_dot
// Its second operand is unsigned, so `a` goes in 128 higher. A tile's pixels share the correction.
#ifdef cl_qcom_dot_product8
#pragma OPENCL EXTENSION cl_qcom_dot_product8 : enable
#define halops_one_dot(a, b, sum) qcom_dot8_acc(b, (a) ^ 0x80808080u, (sum) - qcom_dot8_acc(b, 0x80808080u, 0))
#else
#define halops_one_dot(a, b, sum) halops_portable_dot(a, b, sum)
#endif

//: one_dot if fixed_dot == 4
static inline int halops_one_dot(uint a, uint b, int sum) {
    asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}

//: dot uses one_dot
static inline int4 halops_dot(uint4 a, uint4 b, int4 sum) {
    return (int4)(halops_one_dot(a.s0, b.s0, sum.s0), halops_one_dot(a.s1, b.s1, sum.s1),
                  halops_one_dot(a.s2, b.s2, sum.s2), halops_one_dot(a.s3, b.s3, sum.s3));
}

//: multiply_wide
static inline long{N} halops_multiply_wide{N}(int{N} a, int{N} b, long{N} sum) { return convert_long{N}(a) * convert_long{N}(b) + sum; }
