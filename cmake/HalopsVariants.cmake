# halops_add_variant(<target> <generator> <schedule> [TYPES ...] [LAYOUTS ...] [STORAGES ...] [TILE key=value ...])
#
# Compiles the generator ahead of time, once for each type, layout and storage, and adds the objects to <target>.
# The keys of TILE are the fields of halops::Tile. The variable HALOPS_TARGET may name the host code's Halide target.
function(halops_add_variant target generator schedule)
    cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "TYPES;LAYOUTS;STORAGES;TILE")
    if(arg_UNPARSED_ARGUMENTS OR NOT schedule MATCHES "^[a-z0-9_]+$")
        message(FATAL_ERROR "halops_add_variant(${ARGV}): after the target and the generator, give a schedule name of "
                            "a-z, 0-9 and _, then only TYPES, LAYOUTS, STORAGES and TILE")
    endif()
    get_target_property(home ${target} SOURCE_DIR)
    if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
        message(FATAL_ERROR "halops_add_variant: call it in the directory that made ${target}, ${home}")
    endif()
    list(TRANSFORM arg_TYPES REPLACE s8 u8)
    list(REMOVE_DUPLICATES arg_TYPES)
    set(default_TYPES f32)
    set(default_LAYOUTS nhwc)
    set(default_STORAGES buffer)
    foreach(list TYPES LAYOUTS STORAGES)
        if(NOT arg_${list})
            set(arg_${list} ${default_${list}})
        endif()
    endforeach()
    foreach(type IN LISTS arg_TYPES)
        foreach(layout IN LISTS arg_LAYOUTS)
            foreach(storage IN LISTS arg_STORAGES)
                _halops_compile_variant(${target} ${generator} ${schedule} ${type} ${layout} ${storage} "${arg_TILE}")
            endforeach()
        endforeach()
    endforeach()
endfunction()

# halops_write_variant_table(<target> <function>)
#
# Defines `std::vector<halops::Variant> <function>()` in <target>, listing the variants added to it so far, and declares
# it in "<function>.h".
function(halops_write_variant_table target function)
    get_property(declarations TARGET ${target} PROPERTY HALOPS_DECLARATIONS)
    get_property(entries TARGET ${target} PROPERTY HALOPS_ENTRIES)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/variants)
    foreach(suffix h cpp)
        configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/variant_table.${suffix}.in ${folder}/${function}.${suffix} @ONLY)
    endforeach()
    target_sources(${target} PRIVATE ${folder}/${function}.cpp)
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${folder}>)
endfunction()

# Unlike Halide's `host`, this assumes nothing about the CPU beyond its architecture.
function(_halops_host_target result)
    string(TOLOWER "${CMAKE_SYSTEM_PROCESSOR}" processor)
    string(TOLOWER "${CMAKE_SYSTEM_NAME}" system)
    math(EXPR bits "8 * ${CMAKE_SIZEOF_VOID_P}")
    string(REGEX REPLACE "^(aarch64|arm).*" arm processor "${processor}")
    string(REGEX REPLACE "^(x86|amd64|i.86).*" x86 processor "${processor}")
    string(REGEX REPLACE "^riscv.*" riscv processor "${processor}")
    set(${result} ${processor}-${bits}-${system} PARENT_SCOPE)
endfunction()

function(_halops_compile_variant target generator schedule type layout storage tile)
    if(storage STREQUAL "texture")
        string(APPEND schedule _texture)
    endif()
    string(MAKE_C_IDENTIFIER ${target}_${generator}_${type}_${layout}_${schedule} name)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/variants)
    if(NOT HALOPS_TARGET)
        _halops_host_target(HALOPS_TARGET)
    endif()
    if(NOT TARGET halops::generator)
        message(FATAL_ERROR "halops_add_variant needs the generator: install that component, or set HALOPS_GENERATOR")
    endif()
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(
        OUTPUT ${folder}/${name}.o
        COMMAND halops::generator -g ${generator} -f ${name} -e object -o ${folder}
                target=${HALOPS_TARGET} type=${type} layout=${layout} storage=${storage} ${tile}
        DEPENDS halops::generator
        COMMENT "Generating ${name}"
        VERBATIM)
    target_sources(${target} PRIVATE ${folder}/${name}.o)

    set(fields "")
    foreach(setting IN LISTS tile)
        string(APPEND fields " tile.${setting};")
    endforeach()
    set_property(TARGET ${target} APPEND_STRING PROPERTY HALOPS_DECLARATIONS
        "int ${name}_argv(void**);\nconst halide_filter_metadata_t* ${name}_metadata();\n")
    set_property(TARGET ${target} APPEND_STRING PROPERTY HALOPS_ENTRIES
        "    tile = {};${fields}
    table.push_back({\"${generator}\", \"${schedule}\", DataType::${type}, Layout::${layout}, WeightStorage::${storage},
                     tile, ${name}_argv, ${name}_metadata});\n")
endfunction()
