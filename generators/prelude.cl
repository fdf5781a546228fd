// What Halide's kernels call but cannot print. prelude.cpp adds halops_post_op_1, from the generators' formulas.
#define halops_multiply_add(a, b, c) ((a) * (b) + (c))
#define halops_choose(condition, a, b) ((condition) ? (a) : (b))

// `halops_read(16, _input)(condition, base, offset, otherwise)` is the 16 bytes at `_input[base + offset]`.
#define halops_read(bytes, array) halops_read_##bytes((const __global char*)(array), sizeof(*(array)), HALOPS_REST_4
#define halops_write(bytes, array) halops_write_##bytes((__global char*)(array), sizeof(*(array)), HALOPS_REST
#define HALOPS_REST(a, b, c) a, b, c)
#define HALOPS_REST_4(a, b, c, d) a, b, c, d)
#define HALOPS_ACCESS(bytes, Words)                                                                                 \
    static inline Words halops_read_##bytes(const __global char* array, int size, bool wanted, int base, int offset, \
                                            Words otherwise) {                                                      \
        const __global char* at = array + (ptrdiff_t)base * size + (ptrdiff_t)offset * size;                        \
        return wanted ? *(const __global Words*)at : otherwise;                                                     \
    }                                                                                                               \
    static inline int halops_write_##bytes(__global char* array, int size, Words words, int base, int offset) {     \
        *(__global Words*)(array + (ptrdiff_t)base * size + (ptrdiff_t)offset * size) = words;                      \
        return 0;                                                                                                   \
    }
HALOPS_ACCESS(1, uchar)
HALOPS_ACCESS(2, ushort)
HALOPS_ACCESS(4, uint)
HALOPS_ACCESS(8, uint2)
HALOPS_ACCESS(16, uint4)
HALOPS_ACCESS(32, uint8)

#ifdef __IMAGE_SUPPORT__
#define halops_texel(image) halops_read_texel(image, HALOPS_REST
static inline float4 halops_read_texel(__read_only image2d_t image, bool wanted, int x, int y) {
    return wanted ? read_imagef(image, (int2)(x, y)) : (float4)0;
}
#endif

static inline float halops_post_op_1(float _v, float _t, int _kind, float _a, float _b);
static inline float halops_from_half_1(ushort bits) { return vload_half(0, (const __private half*)&bits); }
static inline ushort halops_to_half_1(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (__private half*)&bits);
    return bits;
}

// Ties away from zero; NaN gives zero.
static inline int halops_round_1(float value) { return convert_int_sat(round(value)); }

#define HALOPS_DOUBLE_WIDTH(n, half_n)                                                                   \
    static inline float##n halops_post_op_##n(float##n v, float##n t, int kind, float a, float b) {             \
        return (float##n)(halops_post_op_##half_n(v.lo, t.lo, kind, a, b),                               \
                          halops_post_op_##half_n(v.hi, t.hi, kind, a, b));                              \
    }                                                                                                    \
    static inline int##n halops_round_##n(float##n value) { return convert_int##n##_sat(round(value)); } \
    static inline float##n halops_from_half_##n(ushort##n bits) {                                               \
        return vload_half##n(0, (const __private half*)&bits);                                           \
    }                                                                                                    \
    static inline ushort##n halops_to_half_##n(float##n value) {                                                \
        ushort##n bits;                                                                                  \
        vstore_half##n##_rte(value, 0, (__private half*)&bits);                                          \
        return bits;                                                                                     \
    }
HALOPS_DOUBLE_WIDTH(2, 1)
HALOPS_DOUBLE_WIDTH(4, 2)
HALOPS_DOUBLE_WIDTH(8, 4)
