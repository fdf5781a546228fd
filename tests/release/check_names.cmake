# Checks that the build in the folder BUILD still has the released options, their words and the install components.
# The targets halops::halops and halops::generator need no check, as this folder's program is built with them.
cmake_minimum_required(VERSION 3.28)

function(expect file pattern)
    file(STRINGS ${BUILD}/${file} lines REGEX "${pattern}")
    if(NOT lines)
        message(SEND_ERROR "${file} has no line that matches ${pattern}")
    endif()
endfunction()

foreach(option OPERATORS TYPES GENERATOR BUILD_TOOLS BUILD_TESTS)
    expect(CMakeCache.txt "^HALOPS_${option}:(STRING|FILEPATH|BOOL)=")
endforeach()
# The tests are built only with every operator and type.
foreach(word depthwise conv separable post_ops fc_weights f32 f16 u8 s8)
    expect(CMakeCache.txt "^HALOPS_(OPERATORS|TYPES):STRING=(.*[;, ])?${word}([;, ]|$)")
endforeach()

set(components runtime development tools)
load_cache(${BUILD} READ_WITH_PREFIX "" HALOPS_GENERATOR)
if(NOT HALOPS_GENERATOR)
    list(APPEND components generator)
endif()
foreach(component IN LISTS components)
    expect(cmake_install.cmake "CMAKE_INSTALL_COMPONENT STREQUAL \"${component}\"")
endforeach()
foreach(name halopsConfig.cmake halopsConfigVersion.cmake halops.pc)
    expect(cmake_install.cmake "/${name}\"")
endforeach()
