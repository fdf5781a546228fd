# A stand-in for the toolchain file of Android's NDK, which no package has. scripts/cross copies it into the same place
# in a folder that has a sysroot. It is like the NDK's in what a build can see: the system is Android, the tools are
# Clang and LLD, the sysroot holds only a C library, libc++ and zlib, and nothing is sought outside it.
# But that C library is glibc, not Android's Bionic, so what it builds runs on Linux.
cmake_path(SET ANDROID_NDK NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
set(CMAKE_SYSTEM_NAME Android)
set(CMAKE_SYSTEM_VERSION 1)  # This keeps CMake from looking for the rest of an NDK.
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(ANDROID TRUE)
set(ANDROID_PLATFORM_LEVEL ${ANDROID_PLATFORM})

set(CMAKE_SYSROOT ${ANDROID_NDK}/sysroot)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
list(APPEND CMAKE_FIND_ROOT_PATH ${ANDROID_NDK})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

set(CMAKE_C_COMPILER clang-19)
set(CMAKE_CXX_COMPILER clang++-19)
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_CXX_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_STRIP aarch64-linux-gnu-strip CACHE FILEPATH "")
set(CMAKE_POSITION_INDEPENDENT_CODE TRUE)

set(llvm ${CMAKE_SYSROOT}/usr/lib/llvm-19)
set(CMAKE_CXX_FLAGS_INIT "-nostdinc++ -isystem ${llvm}/include/c++/v1 -fstack-protector-strong -Werror=format-security")
# The page size is that of NDKs before r28.
foreach(kind EXE SHARED)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT "-fuse-ld=lld -stdlib=libc++ -L${llvm}/lib -Qunused-arguments \
        -Wl,-z,max-page-size=4096,--fatal-warnings,--no-undefined,--no-undefined-version")
endforeach()
