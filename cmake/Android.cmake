# What a build with Android's NDK needs beyond its toolchain file.

# Google Play takes only libraries that load on phones with 16 KB pages. NDKs before r28 link for 4 KB.
add_link_options(LINKER:-z,max-page-size=16384,-z,common-page-size=16384)

# Clang's -Os, which is CMake's choice, still makes much more code than GCC's.
add_compile_options($<$<CONFIG:MinSizeRel>:-Oz>)
add_link_options($<$<CONFIG:MinSizeRel>:LINKER:--icf=safe,-O2>)

# Since Android 6, the loader reads relocations in a packed form, which takes a sixth of the room.
if(ANDROID_PLATFORM_LEVEL GREATER_EQUAL 23)
    add_link_options(LINKER:--pack-dyn-relocs=android)
endif()

# The NDK has zlib. Of every other dependency halops needs only headers, so the build machine's own serve. Their folder
# cannot go on the include path, as it also holds that machine's C library. So the build gets a folder of links.
set(borrowed_headers ${PROJECT_BINARY_DIR}/borrowed_headers)
file(MAKE_DIRECTORY ${borrowed_headers})
include_directories(SYSTEM ${borrowed_headers})

# borrow_headers(<library> <a header of it> <its files and folders>...)
function(borrow_headers library header)
    find_path(HALOPS_${library}_HEADERS ${header} PATHS /usr/local/include /usr/include NO_CMAKE_FIND_ROOT_PATH
        DOC "The folder of the build machine that holds ${header}" REQUIRED)
    foreach(entry IN LISTS ARGN)
        file(CREATE_LINK ${HALOPS_${library}_HEADERS}/${entry} ${borrowed_headers}/${entry} SYMBOLIC)
    endforeach()
endfunction()

if(NOT OpenCL_INCLUDE_DIR)
    borrow_headers(OPENCL CL/cl.h CL)
    set(OpenCL_INCLUDE_DIR ${borrowed_headers})
    # halops's own headers include these, so an app needs them too.
    install(DIRECTORY ${HALOPS_OPENCL_HEADERS}/CL TYPE INCLUDE COMPONENT development)
endif()
borrow_headers(FAST_FLOAT fast_float/fast_float.h fast_float)
borrow_headers(FMT fmt/format.h fmt)
borrow_headers(FP16 fp16.h fp16.h fp16)
borrow_headers(JSON nlohmann/json.hpp nlohmann)
borrow_headers(XXHASH xxhash.h xxhash.h)
if(HALOPS_BUILD_ONNX)
    borrow_headers(FLATBUFFERS flatbuffers/verifier.h flatbuffers)
    borrow_headers(PROTOZERO protozero/pbf_reader.hpp protozero)
    set(HALOPS_FLATBUFFERS_INCLUDE_DIR ${borrowed_headers})
    set(HALOPS_PROTOZERO_INCLUDE_DIR ${borrowed_headers})
endif()

# These stand for the libraries' CMake packages, which describe the build machine.
foreach(target FastFloat::fast_float fmt::fmt-header-only nlohmann_json::nlohmann_json)
    if(NOT TARGET ${target})  # The app may have it already.
        add_library(${target} INTERFACE IMPORTED)
    endif()
endforeach()
add_compile_definitions(FMT_HEADER_ONLY=1)
