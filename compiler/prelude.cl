// What kernels call but Halide cannot express: each function is one instruction, or one of OpenCL's own functions.
// A kernel's text holds only those that it uses.
//
// Each starts with a line "//: NAME", and ends at a blank line. {T} stands for the type of its values, and {N} for their
// width, which is empty for a scalar. The first line may go on with "uses OTHER", and with "if fixed_SCALAR == VALUE"
// or "!=" where a function has several forms. {2N} is twice the width, and {EACH text} is a list that has the
// text for each lane, with its number for #.

//: read
// The address is worked out whether it is wanted or not, so the driver needs no branch, and can share the arithmetic.
static inline {T} halops_read_{T}(bool wanted, const __global {T}* at, {T} fill) { return wanted ? *at : fill; }

//: write
static inline void halops_write_{T}(bool wanted, __global {T}* at, {T} value) { if (wanted) *at = value; }

//: whole
// It changes nothing. NVIDIA's compiler would see the narrow lanes in these words, and access them four at a time.
static inline uint{N} halops_whole{N}(uint{N} words) {
#ifdef __NV_CL_C_VERSION
    asm("" : {EACH "+r"(words.s#)});
#endif
    return words;
}

//: divide
// A quotient, by the inverse and the shift that the host has prepared for the divisor.
static inline int halops_divide(int n, uint inverse, uint shift) { return mul_hi((uint)n << 1, inverse) >> shift; }

//: product
// NVIDIA's compiler contracts a product with a sum even across statements, unless it is told not to.
static inline float{N} halops_product{N}(float{N} a, float{N} b) {
#pragma OPENCL FP_CONTRACT OFF
    return a * b;
}

//: exp2_or_zero
// These two may give zero for a denormal. On NVIDIA that makes each one instruction, for four or more.
static inline float halops_exp2_or_zero(float x) {
#ifdef __NV_CL_C_VERSION
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return exp2(x);
#endif
}

//: reciprocal_or_zero
static inline float halops_reciprocal_or_zero(float x) {
#ifdef __NV_CL_C_VERSION
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return 1.0f / x;
#endif
}

//: max_or_nan
// These two need NVIDIA's Ampere (sm_80) or later, as the matrix instructions below do.
static inline float halops_max_or_nan(float a, float b) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

//: min_or_nan
static inline float halops_min_or_nan(float a, float b) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

//: hidden_zero
// Zero, in a form that the driver cannot fold.
static inline int halops_hidden_zero(void) { return get_global_offset(0); }

//: texel
// Zero outside the image. Mesa's compiler crashes if an image is passed to a function that it has not inlined.
__constant sampler_t halops_bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
static inline __attribute__((always_inline)) float4 halops_texel(__read_only image2d_t image, int x, int y) {
    return read_imagef(image, halops_bordered, (int2)(x, y));
}

//: fetch
// An image of a buffer has no border. So a pixel that is not wanted is read from the start, which needs no branch.
static inline __attribute__((always_inline)) float4 halops_fetch(__read_only image1d_buffer_t image, bool wanted, int at, float4 fill) {
    const float4 pixel = read_imagef(image, wanted ? at : 0);
    return wanted ? pixel : fill;
}

//: half
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

//: from_half if fixed_half == 1 uses half
static inline float{N} halops_from_half{N}(ushort{N} bits) { return convert_float{N}(as_half{N}(bits)); }

//: to_half if fixed_half == 1 uses half
static inline ushort{N} halops_to_half{N}(float{N} value) { return as_ushort{N}(convert_half{N}_rte(value)); }

//: from_half if fixed_half == 3 uses half
// A denormal half counts steps of 2^-24, so it is converted as an integer.
static inline float{N} halops_from_half{N}(ushort{N} bits) {
    const int{N} steps = convert_int{N}(bits & (ushort)0x7fff);
    const float{N} plain = convert_float{N}(as_half{N}(bits));
    return steps < 0x400 ? as_float{N}(as_int{N}(convert_float{N}(steps) * 0x1p-24f) | (convert_int{N}(bits) ^ steps) << 16) : plain;
}

//: to_half if fixed_half == 3 uses half
static inline ushort{N} halops_to_half{N}(float{N} value) {
    const int{N} denormal = convert_int{N}_rte(fmin(fabs(value), 1.0f) * 0x1p24f) | (as_int{N}(value) >> 16 & 0x8000);
    return convert_ushort{N}(fabs(value) < 0x1p-14f ? denormal : convert_int{N}(as_ushort{N}(convert_half{N}_rte(value))));
}

//: from_half if fixed_half != 1 if fixed_half != 3
// Without cl_khr_fp16 a half is converted through a pointer, which Mesa's compilers would keep in memory.
static inline float{N} halops_from_half{N}(ushort{N} bits) { return vload_half{N}(0, (const __private half*)&bits); }

//: to_half if fixed_half != 1 if fixed_half != 3
static inline ushort{N} halops_to_half{N}(float{N} value) {
    ushort{N} bits;
    vstore_half{N}_rte(value, 0, (__private half*)&bits);
    return bits;
}

//: as_half if fixed_half == 1 uses half
#define halops_as_half{N}(bits) as_half{N}(bits)

//: widen if fixed_half == 1 uses half
#define halops_widen{N}(halves) convert_float{N}(halves)

//: narrow if fixed_half == 1 uses half
#define halops_narrow{N}(floats) convert_half{N}(floats)

//: as_half if fixed_half != 1 uses half
// NVIDIA's compiler has the type, but none of OpenCL's functions for it, and fails on a cast of four halves at once.
static inline half4 halops_as_half4(ushort4 bits) {
    const uint2 pairs = as_uint2(bits);
    return (half4)(__builtin_astype(pairs.s0, half2), __builtin_astype(pairs.s1, half2));
}

//: widen if fixed_half != 1 uses half
#define halops_widen{N}(halves) __builtin_convertvector(halves, float{N})

//: narrow if fixed_half != 1 uses half
#define halops_narrow{N}(floats) __builtin_convertvector(floats, half{N})

//: from_bytes
// Converts four bytes, less their zero point. Each is masked into the mantissa of a float whose unit lies at that byte.
static inline float4 halops_from_bytes(uchar4 bytes, int4 flip, float4 zero) {
    const uint low = as_uint(bytes) ^ ((uint)flip.s0 * 0x01010101), high = low >> 16;
    const float4 offsets = (float4)(0x1p23f, 0x1p15f, 0x1p23f, 0x1p15f);
    return as_float4(((uint4)(low, low, high, high) & (uint4)(0xff, 0xff00, 0xff, 0xff00)) | as_uint4(offsets)) - (offsets + zero);
}

//: one_dot if fixed_dot == 0
// The sum of four products of signed bytes, added to `sum`.
static inline int halops_one_dot(uint a, uint b, int sum) {
    const int4 x = convert_int4(as_char4(a)), y = convert_int4(as_char4(b));
    return sum + x.s0 * y.s0 + x.s1 * y.s1 + x.s2 * y.s2 + x.s3 * y.s3;
}

//: one_dot if fixed_dot == 1
// Like the other vendors' forms, it fails to compile where the driver lacks it. The runtime looks for this test of the
// version, and builds such a program as OpenCL C 3.0.
#if __OPENCL_C_VERSION__ < 300
#error This dot product needs OpenCL C 3.0
#endif
#define halops_one_dot(a, b, sum) (dot_4x8packed_ss_int(a, b) + (sum))

//: one_dot if fixed_dot == 2
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#define halops_one_dot(a, b, sum) (arm_dot(as_char4(a), as_char4(b)) + (sum))

//: one_dot if fixed_dot == 3
// Its second operand is unsigned, so `a` goes in 128 higher. A tile's pixels share the correction.
#pragma OPENCL EXTENSION cl_qcom_dot_product8 : enable
#define halops_one_dot(a, b, sum) qcom_dot8_acc(b, (a) ^ 0x80808080u, (sum) - qcom_dot8_acc(b, 0x80808080u, 0))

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

//: exchange
// A matrix function adds the product of one chunk of contract/matrix_unit.h to a lane's four sums. Its portable form
// passes the operands through local memory, of which calls use the halves in turn, so that one barrier is enough.
#define HALOPS_PORTABLE_MATRIX(name, type, products)                                                                  \
    static __attribute__((noinline)) type name##_of_lane(__local const uint4* row, __local const uint4* pixels, type sum) { \
        for (int i = 0; i < 12; i += 3) {                                                                             \
            const uint4 a0 = row[i], a1 = row[i + 1], even = pixels[i + 2], odd = pixels[i + 14];                     \
            sum += products(a0.s0011, (uint4)(even.s0, odd.s0, even.s0, odd.s0)) +                                    \
                   products(a0.s2233, (uint4)(even.s1, odd.s1, even.s1, odd.s1)) +                                    \
                   products(a1.s0011, (uint4)(even.s2, odd.s2, even.s2, odd.s2)) +                                    \
                   products(a1.s2233, (uint4)(even.s3, odd.s3, even.s3, odd.s3));                                     \
        }                                                                                                             \
        return sum;                                                                                                   \
    }                                                                                                                 \
    static inline type name(uint4 a0, uint4 a1, uint4 b, type sum, __local uint4* exchanged, int* turn) {             \
        const int lane = get_local_id(0), warp = get_local_id(1) + get_local_size(1) * get_local_id(2);               \
        __local uint4* lanes = exchanged + 3 * 32 * (2 * warp + (*turn ^= 1));                                        \
        lanes[3 * lane] = a0;                                                                                         \
        lanes[3 * lane + 1] = a1;                                                                                     \
        lanes[3 * lane + 2] = b;                                                                                      \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                                 \
        return name##_of_lane(lanes + lane / 4 * 12, lanes + lane % 4 * 24, sum);                                     \
    }

//: warp_prologue if fixed_matrix == 0
#define halops_warp_prologue(items) __local uint4 halops_exchanged[6 * items]; int halops_turn = 0

//: warp_prologue if fixed_matrix == 1
#define halops_warp_prologue(items)

//: f16_products
static inline float4 halops_f16_products(uint4 a, uint4 b) {
    const float8 each = vload_half8(0, (const __private half*)&a) * vload_half8(0, (const __private half*)&b);
    return each.even + each.odd;
}

//: matrix_f16 if fixed_matrix == 0 uses exchange uses f16_products
HALOPS_PORTABLE_MATRIX(halops_portable_f16, float4, halops_f16_products)
#define halops_matrix_f16(a0, a1, b, sum) halops_portable_f16(a0, a1, b, sum, halops_exchanged, &halops_turn)

//: matrix_s8 if fixed_matrix == 0 uses exchange
static inline int4 halops_s8_products(uint4 a, uint4 b) {
    const int16 each = convert_int16(as_char16(a)) * convert_int16(as_char16(b));
    return each.s048c + each.s159d + each.s26ae + each.s37bf;
}
HALOPS_PORTABLE_MATRIX(halops_portable_s8, int4, halops_s8_products)
#define halops_matrix_s8(a0, a1, b, sum) halops_portable_s8(a0, a1, b, sum, halops_exchanged, &halops_turn)

//: matrix_tf32 if fixed_matrix == 0 uses exchange
static inline float4 halops_tf32_products(uint4 a, uint4 b) { return as_float4(a & 0xffffe000) * as_float4(b & 0xffffe000); }
HALOPS_PORTABLE_MATRIX(halops_portable_tf32, float4, halops_tf32_products)
#define halops_matrix_tf32(a0, a1, b, sum) halops_portable_tf32(a0, a1, b, sum, halops_exchanged, &halops_turn)

//: matrix_swap if fixed_matrix == 0
// The value of the lane whose number differs from this one's in these bits.
static inline float halops_portable_swap(float value, int bits, __local uint4* exchanged, int* turn) {
    const int lane = get_local_id(0), warp = get_local_id(1) + get_local_size(1) * get_local_id(2);
    __local uint4* lanes = exchanged + 3 * 32 * (2 * warp + (*turn ^= 1));
    lanes[lane] = as_uint(value);
    barrier(CLK_LOCAL_MEM_FENCE);
    return as_float(lanes[lane ^ bits].s0);
}
#define halops_matrix_swap(value, bits) halops_portable_swap(value, bits, halops_exchanged, &halops_turn)

//: matrix_swap if fixed_matrix == 1
static inline float halops_matrix_swap(float value, int bits) {
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+f"(value) : "r"(bits));
    return value;
}

//: matrix_exp2 if fixed_matrix == 0
#define halops_matrix_exp2{N}(x) native_exp2(x)

//: matrix_exp2 if fixed_matrix == 1 uses exp2_or_zero
static inline float{N} halops_matrix_exp2{N}(float{N} x) { return (float{N})({EACH halops_exp2_or_zero(((float4)(x)).s#)}); }

//: matrix_halves if fixed_matrix == 0
static inline uint halops_matrix_halves(float low, float high) {
    uint word;
    vstore_half2_rte((float2)(low, high), 0, (__private half*)&word);
    return word;
}

//: matrix_halves if fixed_matrix == 1
static inline uint halops_matrix_halves(float low, float high) {
    uint word;
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(low), "f"(high));
    return word;
}

//: word_if
// As a call, it keeps the choice from enclosing a matrix function that makes the word.
static inline uint halops_word_if(bool wanted, uint word) { return wanted ? word : 0; }

//: one_half if fixed_matrix == 0
// The low half of a word of two, or if `which` is 1 the high one.
static inline float halops_one_half(uint word, int which) {
    const ushort bits = word >> 16 * which;
    return vload_half(0, (const __private half*)&bits);
}

//: one_half if fixed_matrix == 1
static inline float halops_one_half(uint word, int which) {
    float low, high;
    asm("{ .reg .f16 low, high; mov.b32 {low, high}, %2; cvt.f32.f16 %0, low; cvt.f32.f16 %1, high; }" : "=f"(low), "=f"(high) : "r"(word));
    return which == 0 ? low : high;
}

//: half_of uses one_half
static inline float{N} halops_half_of{N}(uint{N} words, int{N} which) { return (float{N})({EACH halops_one_half(words.s#, which.s#)}); }

//: mma
// NVIDIA's instruction takes half a chunk. `volatile` keeps the driver from moving it under a guard.
#define HALOPS_MMA(name, type, held, shape)                                                              \
    static inline type name##_half(uint4 a, uint2 b, type sum) {                                         \
        asm volatile("mma.sync.aligned." shape " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"  \
                     : held(sum.s0), held(sum.s1), held(sum.s2), held(sum.s3)                            \
                     : "r"(a.s0), "r"(a.s1), "r"(a.s2), "r"(a.s3), "r"(b.s0), "r"(b.s1));                \
        return sum;                                                                                      \
    }                                                                                                    \
    static inline type name(uint4 a0, uint4 a1, uint4 b, type sum) { return name##_half(a1, b.hi, name##_half(a0, b.lo, sum)); }

//: matrix_f16 if fixed_matrix == 1 uses mma
HALOPS_MMA(halops_matrix_f16, float4, "+f", "m16n8k16.row.col.f32.f16.f16.f32")

//: matrix_s8 if fixed_matrix == 1 uses mma
HALOPS_MMA(halops_matrix_s8, int4, "+r", "m16n8k32.row.col.s32.s8.s8.s32")

//: matrix_tf32 if fixed_matrix == 1 uses mma
HALOPS_MMA(halops_matrix_tf32, float4, "+f", "m16n8k8.row.col.f32.tf32.tf32.f32")

//: warpgroup_memory if fixed_matrix == 0
// The functions of contract/warpgroup.h. Their portable forms have finished when they return, so nothing waits for them.
#define halops_warpgroup_memory(name, vectors, registers) __local uint4 name[vectors]

//: warpgroup_memory if fixed_matrix == 1
// An instruction that is marked as a comment is one until runtime/opencl/retarget.cpp has seen the program. Addresses in
// this local memory count its vectors.
#define halops_warpgroup_memory(name, vectors, registers) \
    uint name;                                            \
    asm volatile("//^.maxnreg " #registers "\n");         \
    asm volatile("{ mov.u32 %0, 0;\n" "//!.shared .align 1024 .v4 .b32 slots[" #vectors "]; mov.u32 %0, slots;\n shr.u32 %0, %0, 4; }" : "=r"(name))

//: warpgroup_copy if fixed_matrix == 0
static inline void halops_warpgroup_copy(bool wanted, const __global uint4* from, uint4 fill, __local uint4* to) { *to = wanted ? *from : fill; }

//: warpgroup_copy if fixed_matrix == 1
// The instruction itself can fill only with zeros.
static inline void halops_warpgroup_copy(bool wanted, const __global uint4* from, uint4 fill, uint to) {
    if (wanted || (fill.s0 | fill.s1 | fill.s2 | fill.s3) == 0) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(16 * to), "l"(from), "r"(wanted ? 16 : 0));
    } else {
        asm volatile("st.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(16 * to), "r"(fill.s0), "r"(fill.s1), "r"(fill.s2), "r"(fill.s3));
    }
}

//: warpgroup_step if fixed_matrix == 0
#define HALOPS_WARPGROUP_STEP(instruction)

//: warpgroup_step if fixed_matrix == 1
#define HALOPS_WARPGROUP_STEP(instruction) asm volatile instruction

//: warpgroup_end_copies uses warpgroup_step
#define halops_warpgroup_end_copies() HALOPS_WARPGROUP_STEP(("cp.async.commit_group;" ::: "memory"))

//: warpgroup_wait_for_copies uses warpgroup_step
// Until only so many steps' copies are left. The fence shows the matrix units what has arrived.
#define halops_warpgroup_wait_for_copies(left) HALOPS_WARPGROUP_STEP(("cp.async.wait_group " #left ";\n//!fence.proxy.async.shared::cta;" ::: "memory"))

//: warpgroup_begin uses warpgroup_step
#define halops_warpgroup_begin() HALOPS_WARPGROUP_STEP(("//!wgmma.fence.sync.aligned;" ::: "memory"))

//: warpgroup_end uses warpgroup_step
#define halops_warpgroup_end() HALOPS_WARPGROUP_STEP(("//!wgmma.commit_group.sync.aligned;" ::: "memory"))

//: warpgroup_wait uses warpgroup_step
#define halops_warpgroup_wait(left) HALOPS_WARPGROUP_STEP(("//!wgmma.wait_group.sync.aligned " #left ";" ::: "memory"))

//: warpgroup_finish_floats uses warpgroup_step
// It names the sums, so that the driver cannot read them any sooner.
#define halops_warpgroup_finish_floats{N}(sums) HALOPS_WARPGROUP_STEP(("//!wgmma.wait_group.sync.aligned 0;" : {EACH "+f"((sums)[#])} :: "memory"))

//: warpgroup_finish_ints uses warpgroup_step
#define halops_warpgroup_finish_ints{N}(sums) HALOPS_WARPGROUP_STEP(("//!wgmma.wait_group.sync.aligned 0;" : {EACH "+r"((sums)[#])} :: "memory"))

//: warpgroup_product if fixed_matrix == 0
// Adds the product of two vectors of terms to a lane's sums. `pixels` and `weights` say where the first row of each
// side would have the first of those, were it not swizzled.
#define HALOPS_WARPGROUP_PRODUCT(name, type, count, products)                                                     \
    static __attribute__((noinline)) void name(__local const uint4* shared, int pixels, int weights, type* sums) { \
        const int lane = get_local_id(0), own_row = get_local_id(1) % 4 * 16 + lane / 4;                          \
        for (int i = 0; i < count; ++i) {                                                                         \
            const int pixel = own_row + i / 2 % 2 * 8, row = i / 4 * 8 + lane % 4 * 2 + i % 2;                    \
            for (int vector = 0; vector < 2; ++vector) {                                                          \
                const type##4 each = products(shared[(pixels + 8 * pixel + vector) ^ pixel % 8],                  \
                                              shared[(weights + 8 * row + vector) ^ row % 8]);                    \
                sums[i] += each.s0 + each.s1 + each.s2 + each.s3;                                                 \
            }                                                                                                     \
        }                                                                                                         \
    }

//: warpgroup_product if fixed_matrix == 1
// After its address, a side's description says that eight rows take 1024 bytes, and are swizzled.
#define HALOPS_WARPGROUP_SIDE(address) "l"(as_ulong((uint2)((address) | 1 << 16, 64 | 1 << 30)))

//: warpgroup_f16_sums if fixed_matrix == 0 uses warpgroup_product uses f16_products
HALOPS_WARPGROUP_PRODUCT(halops_warpgroup_f16_sums{N}, float, {N}, halops_f16_products)

//: warpgroup_f16_sums if fixed_matrix == 1 uses warpgroup_product
#define halops_warpgroup_f16_sums{N}(shared, pixels, weights, sums)                                                   \
    asm volatile("//!wgmma.mma_async.sync.aligned.m64n{2N}k16.f32.f16.f16 {{EACH %#}}, %[a], %[b], 1, 1, 1, 0, 0;" \
                 : {EACH "+f"((sums)[#])}                                                                        \
                 : [a] HALOPS_WARPGROUP_SIDE(shared + (pixels)), [b] HALOPS_WARPGROUP_SIDE(shared + (weights)))

//: warpgroup_held_sums if fixed_matrix == 0
// The lanes hold the pixels' words, as they do for half a chunk of contract/matrix_unit.h. `in_columns` is whether the
// weights have a row for each term, rather than for each channel. Unless it `adds`, it ignores what the sums were.
static __attribute__((noinline)) void halops_held_products{N}(__local const uint4* shared, __local const uint4* quad, int weights, bool in_columns, bool adds, float* sums) {
    for (int i = 0; i < {N}; ++i) {
        const int channel = i / 4 * 8 + get_local_id(0) % 4 * 2 + i % 2;
        if (!adds) sums[i] = 0;
        for (int term = 0; term < 16; ++term) {
            const int row = in_columns ? term : channel, along = in_columns ? channel : term;
            sums[i] += vload_half(term / 8 * 4 + i / 2 % 2 * 2 + term % 2, (__local const half*)(quad + term % 8 / 2)) *
                       vload_half(along % 8, (__local const half*)(shared + ((weights + 8 * row + along / 8) ^ row % 8)));
        }
    }
}
#define halops_warpgroup_held_sums{N}(shared, a0, a1, a2, a3, weights, in_columns, adds, sums) { \
    __local uint4* lanes = halops_exchanged + 3 * 32 * (2 * get_local_id(1) + (halops_turn ^= 1));  \
    lanes[get_local_id(0)] = (uint4)(a0, a1, a2, a3);                                               \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                   \
    halops_held_products{N}(shared, lanes + get_local_id(0) / 4 * 4, weights, in_columns, adds, sums); \
}

//: warpgroup_held_sums if fixed_matrix == 1 uses warpgroup_product
#define halops_warpgroup_held_sums{N}(shared, a0, a1, a2, a3, weights, in_columns, adds, sums)                \
    asm volatile("//!wgmma.mma_async.sync.aligned.m64n{2N}k16.f32.f16.f16 {{EACH %#}}, {%[w0], %[w1], %[w2], %[w3]}, %[b], " #adds ", 1, 1, " #in_columns ";" \
                 : {EACH "+f"((sums)[#])}                                                                    \
                 : [w0] "r"(a0), [w1] "r"(a1), [w2] "r"(a2), [w3] "r"(a3), [b] HALOPS_WARPGROUP_SIDE(shared + (weights)))

//: input_bytes if fixed_flip == 0
// Whether an 8-bit input is unsigned, in the words of PTX and of OpenCL. Weights are always signed.
#define HALOPS_PTX_INPUT "u8"
#define halops_input_bytes as_uchar16

//: input_bytes if fixed_flip != 0
#define HALOPS_PTX_INPUT "s8"
#define halops_input_bytes as_char16

//: warpgroup_8_bit_sums if fixed_matrix == 0 uses warpgroup_product uses input_bytes
static inline int4 halops_byte_products(uint4 input, uint4 weights) {
    const int16 each = convert_int16(halops_input_bytes(input)) * convert_int16(as_char16(weights));
    return each.s048c + each.s159d + each.s26ae + each.s37bf;
}
HALOPS_WARPGROUP_PRODUCT(halops_warpgroup_8_bit_sums{N}, int, {N}, halops_byte_products)

//: warpgroup_8_bit_sums if fixed_matrix == 1 uses warpgroup_product uses input_bytes
#define halops_warpgroup_8_bit_sums{N}(shared, pixels, weights, sums)                                                       \
    asm volatile("//!wgmma.mma_async.sync.aligned.m64n{2N}k32.s32." HALOPS_PTX_INPUT ".s8 {{EACH %#}}, %[a], %[b], 1;" \
                 : {EACH "+r"((sums)[#])}                                                                              \
                 : [a] HALOPS_WARPGROUP_SIDE(shared + (pixels)), [b] HALOPS_WARPGROUP_SIDE(shared + (weights)))
