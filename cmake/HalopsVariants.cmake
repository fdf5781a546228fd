# halops_add_variant(<target> <generator> <schedule> [TYPES ...] [LAYOUTS ...] [STORAGES ...] [TILE key=value ...])
#
# Compiles the generator ahead of time, once for each type, layout and storage, and adds the objects to <target>.
# The keys of TILE are the fields of halops::Tile.
function(halops_add_variant target generator schedule)
    cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "TYPES;LAYOUTS;STORAGES;TILE")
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
# Defines `std::vector<halops::Variant> <function>()` in <target>, listing the variants added to it so far.
function(halops_write_variant_table target function)
    get_property(declarations TARGET ${target} PROPERTY HALOPS_DECLARATIONS)
    get_property(entries TARGET ${target} PROPERTY HALOPS_ENTRIES)
    set(table ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/variant_table.cpp.in ${table} @ONLY)
    target_sources(${target} PRIVATE ${table})
endfunction()

function(_halops_compile_variant target generator schedule type layout storage tile)
    if(storage STREQUAL "texture")
        string(APPEND schedule _texture)
    endif()
    set(name ${target}_${generator}_${type}_${layout}_${schedule})
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/variants)
    set(imports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/aot_imports.txt)
    file(MAKE_DIRECTORY ${folder})
    # Halide_CMAKE_TARGET, unlike `host`, assumes nothing about the build machine's CPU.
    add_custom_command(
        OUTPUT ${folder}/${name}.o
        COMMAND halops::generator -g ${generator} -f ${name} -e object -o ${folder}
                target=${Halide_CMAKE_TARGET}-opencl-no_runtime-no_bounds_query-user_context
                type=${type} layout=${layout} storage=${storage} ${tile}
        COMMAND ${CMAKE_OBJCOPY} --redefine-syms=${imports} ${folder}/${name}.o
        DEPENDS halops::generator ${imports}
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
