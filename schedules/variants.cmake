# The variant list. It drives the build, the dispatch table, the tests and the benchmark rows.
# include/halops/variant.h explains the keys. Each operator's `general` schedule takes every legal problem.
set(aligned aligned_input=true aligned_output=true)
set(floats TYPES f32 f16)
set(bytes TYPES u8)  # These serve s8 too.
set(storages STORAGES buffer texture)
set(texture STORAGES texture)
set(nchw LAYOUTS nchw)
set(layouts LAYOUTS nhwc nchw)

variant(pack_weights general TYPES f32 f16 u8)

# Depthwise: <window>_<columns>x<rows>x<channels> of one work item's tile.
function(depthwise schedule kernel stride columns rows channels)
    set(threads 128)
    if(schedule STREQUAL "general")
        set(threads 64)  # As every general schedule: the most that some small GPUs take.
    endif()
    variant(depthwise ${schedule}
        TILE kernel=${kernel} stride=${stride} columns=${columns} rows=${rows} channels=${channels} threads=${threads} ${ARGN})
endfunction()

depthwise(3x3_4x4x2        3 1   4 4 2  ${aligned} ${floats})
depthwise(3x3_2x7x4        3 1   2 7 4  ${aligned} ${floats} ${storages})
depthwise(3x3_2x2x4        3 1   2 2 4  ${aligned} ${floats} ${storages})
depthwise(3x3_4x4x1        3 1   4 4 1  ${floats})
depthwise(3x3s2_1x2x4      3 2   1 2 4  ${aligned} ${floats} ${storages})
depthwise(5x5_4x4x2        5 1   4 4 2  ${aligned} ${floats})
depthwise(5x5_7x1x4        5 1   7 1 4  ${aligned} row_by_row=true ${floats} ${texture})
depthwise(5x5s2_2x2x2      5 2   2 2 2  ${aligned} ${floats})
depthwise(7x7_7x4x1        7 1   7 4 1  ${floats})
depthwise(7x7_14x1x2       7 1  14 1 2  ${aligned} row_by_row=true ${floats})
depthwise(7x7_2x1x2        7 1   2 1 2  ${aligned} ${floats})
depthwise(7x7_7x1x4        7 1   7 1 4  ${aligned} row_by_row=true ${floats} ${storages})
depthwise(any_4x1x4        0 0   4 1 4  ${aligned} ${floats} ${storages})
depthwise(any_4x2x1        0 0   4 2 1  ${floats})
depthwise(3x3_1x8x1        3 1   1 8 1  ${floats} ${nchw})
depthwise(3x3s2_1x4x1      3 2   1 4 1  ${floats} ${nchw})
depthwise(5x5_2x7x1        5 1   2 7 1  ${floats} ${nchw})
depthwise(7x7_2x7x1        7 1   2 7 1  ${floats} ${nchw})
depthwise(any_1x7x1        0 0   1 7 1  ${floats} ${nchw})
depthwise(5x5_4x2x4        5 1   4 2 4  ${aligned} ${floats} ${texture})
depthwise(5x5s2_2x2x4      5 2   2 2 4  ${aligned} ${floats} ${texture})
depthwise(any_2x2x4_long   0 0   2 2 4  compensated=true ${floats} ${texture})
depthwise(any_4x1x4_spread 0 0   4 1 4  aligned_output=true ${floats} ${texture})
depthwise(general          0 0   1 1 4  compensated=true ${floats} ${texture})
depthwise(any_2x4x1_long   0 0   2 4 1  compensated=true ${floats} ${layouts})
depthwise(general          0 0   1 1 1  compensated=true ${floats} ${layouts})

# Direct convolution, for any window: local_<pixels>x<channels> of a work group's block, register_ of a work item's tile.
function(conv schedule columns channels pixel_threads threads slices depth)
    variant(conv ${schedule} TILE columns=${columns} channels=${channels}
        pixel_threads=${pixel_threads} threads=${threads} slices=${slices} depth=${depth} ${ARGN})
endfunction()

conv(local_64x64             8  4   8 16   1 32  local=true ${aligned} ${floats} ${storages})
conv(local_64x48             4 12  16  4   1  8  local=true ${aligned} ${floats})
conv(local_128x24            4 12  32  2   1 16  local=true ${aligned} ${floats})
conv(local_128x16            4  4  32  4   1 16  local=true ${aligned} ${floats})
conv(local_64x32_split2      8  4   8  8   2 16  local=true ${aligned} ${floats})
conv(local_32x32_split4      4  4   8  8   4  8  local=true ${aligned} ${floats} ${storages})
conv(local_16x32_split8      4  4   4  8   8 16  local=true ${aligned} ${floats} ${storages})
conv(local_16x16_split16     4  4   4  4  16  8  local=true ${aligned} ${floats})
conv(local_128x32_any_input  4  8  32  4   1 12  local=true aligned_output=true ${floats} ${storages})
conv(local_64x64_any         8  4   8 16   1 16  local=true ${floats})
conv(local_16x32_split8_any  4  4   4  8   8  8  local=true ${floats})
conv(local_64x64             4  8  16  8   1 16  local=true ${floats} ${nchw})
conv(local_128x16            4  4  32  4   1  8  local=true ${floats} ${nchw})
conv(local_32x16_split8      4  4   8  4   8  8  local=true ${floats} ${nchw})
conv(register_4x8            4  8   8  8   1  4  ${aligned} ${floats} ${storages})
conv(register_4x4_any        4  4   8  8   1  4  ${floats} ${texture})
conv(register_4x4_any        4  4   8  8   1  4  ${floats} ${layouts})
conv(general                 1  4  16  1   1  4  compensated=true ${floats} ${texture})
conv(general                 1  4  16  1   1  4  compensated=true ${floats} ${layouts})

# 8-bit.
depthwise(3x3_2x7x4        3 1   2 7 4  ${aligned} ${bytes})
depthwise(3x3_4x4x2        3 1   4 4 2  ${aligned} ${bytes})
depthwise(3x3s2_2x4x4      3 2   2 4 4  ${aligned} ${bytes})
depthwise(5x5_7x4x1        5 1   7 4 1  ${bytes})
depthwise(7x7_7x4x1        7 1   7 4 1  ${bytes})
depthwise(any_4x1x4        0 0   4 1 4  ${aligned} ${bytes})
depthwise(any_4x2x1        0 0   4 2 1  ${bytes})
depthwise(general          0 0   1 1 1  ${bytes} ${layouts})
conv(local_64x64             8  4   8 16   1 32  local=true ${aligned} ${bytes})
conv(local_128x16            4  4  32  4   1 16  local=true ${aligned} ${bytes})
conv(local_16x32_split8      4  4   4  8   8 16  local=true ${aligned} ${bytes})
conv(register_4x8            4  8   8  8   1  4  ${aligned} ${bytes})
conv(register_4x4_any        4  4   8  8   1  4  ${bytes})
conv(general                 1  4  16  1   1  4  ${bytes} ${layouts})

# Separable: <window>_<pixels>x<channels>, as for direct convolution.
function(separable schedule kernel stride patch_columns patch_rows columns channels pixel_threads threads slices depth)
    variant(separable ${schedule} TILE kernel=${kernel} stride=${stride}
        patch_columns=${patch_columns} patch_rows=${patch_rows} columns=${columns} channels=${channels}
        pixel_threads=${pixel_threads} threads=${threads} slices=${slices} depth=${depth} ${ARGN} ${floats})
endfunction()

separable(3x3_128x16           3 1  4 2  4  4  32  4   1 32  local=true ${aligned})
separable(3x3_64x32            3 1  4 2  8  4   8  8   1 32  local=true ${aligned})
separable(3x3_32x32_split4     3 1  2 1  4  4   8  8   4 16  local=true ${aligned})
separable(3x3_8x32_split16     3 1  2 1  4  4   2  8  16 12  local=true ${aligned})
separable(3x3s2_64x24          3 2  2 2  4  4  16  6   1 48  local=true ${aligned})
separable(3x3s2_32x32_split3   3 2  1 2  4  4   8  8   3 16  local=true ${aligned})
separable(3x3s2_8x32_split16   3 2  2 1  4  4   2  8  16 12  local=true ${aligned})
separable(any_64x32            0 0  2 2  4  4  16  8   1 32  local=true ${aligned})
separable(any_16x32_split8     0 0  2 1  4  4   4  8   8 16  local=true ${aligned})
separable(any_16x32_split8_any 0 0  2 1  4  4   4  8   8 16  local=true)
separable(3x3_register_4x16    3 1  2 2  4 16  64  1   1  4  ${aligned})

variant(post_ops vector ${floats} TILE channels=4 threads=256 ${aligned})
variant(post_ops general ${floats} ${layouts})

# Fully-connected weight conversion, by element size. Order ko counts as NHWC, and ok as NCHW.
set(sizes TYPES u8 u16 u32 u64)
set(vector_lanes 16 8 4 2)
set(vector_types u8 u16 u32 u64)
foreach(type lanes IN ZIP_LISTS vector_types vector_lanes)
    variant(fc_weights rows_16_bytes TYPES ${type} TILE channels=${lanes} threads=256 ${aligned})
endforeach()
variant(fc_weights transpose_64x64 ${sizes} ${nchw}
    TILE local=true threads=32 columns=2 pixel_threads=8 rows=8)
variant(fc_weights general ${sizes} ${layouts})

variant(pool vector TYPES f32 f16 u8 TILE channels=4 threads=128 ${aligned})
variant(pool general TYPES f32 f16 u8 ${layouts})
