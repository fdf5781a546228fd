// What Halide's kernels call but cannot print. The build puts halops_post_op_1, from the generators' formulas, after it.
#define halops_multiply_add(a, b, c) ((a) * (b) + (c))
#define halops_choose(condition, a, b) ((condition) ? (a) : (b))

static inline float halops_post_op_1(float _v, float _t, int _kind, float _a, float _b);
static inline float halops_from_half_1(ushort bits) { return vload_half(0, (const __private half*)&bits); }
static inline ushort halops_to_half_1(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (__private half*)&bits);
    return bits;
}

#define HALOPS_DOUBLE_WIDTH(n, half_n)                                                                   \
    static inline float##n halops_post_op_##n(float##n v, float##n t, int kind, float a, float b) {             \
        return (float##n)(halops_post_op_##half_n(v.lo, t.lo, kind, a, b),                               \
                          halops_post_op_##half_n(v.hi, t.hi, kind, a, b));                              \
    }                                                                                                    \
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
