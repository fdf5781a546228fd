find_package(Protobuf REQUIRED GLOBAL)
find_file(HALOPS_ONNX_PROTO onnx/onnx.proto REQUIRED)

# Under a name of its own, so that an app may link ONNX's library too.
file(READ ${HALOPS_ONNX_PROTO} schema)
string(REPLACE "package onnx;" "package halops_onnx_schema;" schema "${schema}")
file(CONFIGURE OUTPUT schema.proto CONTENT "@schema@" @ONLY)
add_custom_command(OUTPUT schema.pb.cc schema.pb.h COMMAND protobuf::protoc --cpp_out=. schema.proto
    DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/schema.proto)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(halops_importer OBJECT ${sources} schema.pb.cc)
set_target_properties(halops_importer PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
set_source_files_properties(schema.pb.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(halops_importer PRIVATE $<$<NOT:$<CONFIG:Debug>>:-Os>)
target_include_directories(halops_importer SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(halops_importer PUBLIC halops_reference protobuf::libprotobuf-lite)

add_library(halops_onnx SHARED)
add_library(halops::onnx ALIAS halops_onnx)
set_target_properties(halops_onnx PROPERTIES EXPORT_NAME onnx INSTALL_RPATH $ORIGIN
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(halops_onnx PUBLIC halops::halops PRIVATE halops_importer)
target_link_options(halops_onnx PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs,--as-needed)
