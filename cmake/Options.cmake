# The operators are the generators of the variant list, which is read here only for their names.
function(variant generator)
    set_property(GLOBAL APPEND PROPERTY HALOPS_GENERATORS ${generator})
endfunction()
block()
    include(${CMAKE_CURRENT_LIST_DIR}/../schedules/variants.cmake)
endblock()
get_property(all_operators GLOBAL PROPERTY HALOPS_GENERATORS)
list(REMOVE_DUPLICATES all_operators)
set(weight_generators pack_weights pack_words sum_weights self_test pointwise)
set(helper_generators ${weight_generators} argmax)
# Their variants are compiled for a size of element, or serve every type.
set(halops_typeless_generators fc_weights copy post_ops reduce argmax normalize image)
list(REMOVE_ITEM all_operators ${helper_generators})
set(all_types f32 f16 u8 s8)

# A build folder that had every operator gains the new ones. Release 1.0 did not note which there were.
set(HALOPS_KNOWN_OPERATORS "depthwise;conv;separable;post_ops;fc_weights" CACHE STRING "")
get_property(cached_as CACHE HALOPS_OPERATORS PROPERTY TYPE)
if(cached_as STREQUAL "STRING" AND "$CACHE{HALOPS_OPERATORS}" STREQUAL "${HALOPS_KNOWN_OPERATORS}")
    unset(HALOPS_OPERATORS CACHE)
endif()
set(HALOPS_KNOWN_OPERATORS "${all_operators}" CACHE INTERNAL "")

# A parent project may set these as plain variables.
set(HALOPS_OPERATORS "${all_operators}" CACHE STRING "The operators to compile; each brings those that it is made of")
set(HALOPS_TYPES "${all_types}" CACHE STRING "The types to compile; u8 and s8 share their variants")
set(HALOPS_PRESET "" CACHE STRING "mobile, for only the schedules that phones use; every schedule if empty")
set(HALOPS_GENERATOR "" CACHE FILEPATH "A halops_generator built for this machine; built here if empty")
option(HALOPS_BUILD_TOOLS "Build the halops command and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HALOPS_LINK_OPENCL "Link OpenCL into whatever links halops::halops" ON)
if(HALOPS_BUILD_TOOLS AND NOT HALOPS_LINK_OPENCL)
    message(FATAL_ERROR "The tools call OpenCL themselves: HALOPS_LINK_OPENCL=OFF needs HALOPS_BUILD_TOOLS=OFF")
endif()

if(NOT HALOPS_PRESET MATCHES "^(mobile)?$")
    message(FATAL_ERROR "HALOPS_PRESET: '${HALOPS_PRESET}' is neither mobile nor empty")
endif()
foreach(kind operators types)
    string(TOUPPER HALOPS_${kind} option)
    string(TOLOWER "${${option}}" chosen)
    string(REGEX MATCHALL "[^;, ]+" chosen "${chosen}")
    set(unknown ${chosen})
    list(REMOVE_ITEM unknown ${all_${kind}})
    if(unknown OR NOT chosen)
        message(FATAL_ERROR "${option}: '${${option}}' is not a list of some of ${all_${kind}}")
    endif()
    set(halops_${kind} ${chosen})
    list(REMOVE_ITEM all_${kind} ${chosen})
endforeach()
# Each operator, and the generators that it brings.
foreach(needs "separable;depthwise;conv" "depthwise;${weight_generators}" "conv;${weight_generators}"
              "conv_transpose;pack_weights;pack_words;sum_weights;self_test" "matmul;self_test" "pool;reduce"
              "reduce;argmax" "normalize;pack_weights" "copy;fc_weights")
    list(POP_FRONT needs operator)
    if(operator IN_LIST halops_operators)
        list(APPEND halops_operators ${needs})
    endif()
endforeach()
list(TRANSFORM halops_types REPLACE s8 u8)

include(CMakeDependentOption)
cmake_dependent_option(HALOPS_BUILD_TESTS "Build the examples and the tests, which need every variant" ${PROJECT_IS_TOP_LEVEL}
    "HALOPS_BUILD_TOOLS;NOT HALOPS_PRESET;NOT all_operators;NOT all_types;NOT CMAKE_CROSSCOMPILING" OFF)

if(CMAKE_CROSSCOMPILING AND NOT HALOPS_GENERATOR)
    message(FATAL_ERROR "A cross build needs -DHALOPS_GENERATOR=<a halops_generator built for this machine>")
endif()
