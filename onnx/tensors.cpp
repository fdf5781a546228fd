#include "onnx/tensors.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <fstream>

namespace halops::onnx::detail {
namespace {

namespace fs = std::filesystem;

bool is_inside(const fs::path& file, const fs::path& folder) {
    std::error_code error;
    const fs::path way = file.lexically_relative(fs::canonical(folder, error));
    return !error && !way.empty() && *way.begin() != "..";
}

size_t whole_number(const schema::StringStringEntryProto& entry) {
    const std::string& digits = entry.value();
    size_t number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error != std::errc() || end != digits.data() + digits.size())
        invalid("its external ", entry.key(), ", '", digits, "', is not a whole number");
    return number;
}

// Narrow integers and f16 have a wider element each, whose low bits they are.
template <class List>
Value from_list(const Value& like, const List& list) {
    if (list.size() != like.elements())
        invalid("it has ", list.size(), " elements, but ", like.shape, " takes ", like.elements());
    const size_t size = size_of(like.type);
    std::vector<uint8_t> bytes(like.bytes());
    for (int i = 0; i < list.size(); ++i) std::memcpy(&bytes[i * size], &list[i], size);
    return Graph::constant(like.type, like.shape, std::move(bytes));
}

}  // namespace

std::optional<DataType> type_of(int64_t code) {
    using Tensor = schema::TensorProto;
    switch (code) {
        case Tensor::FLOAT: return DataType::f32;
        case Tensor::FLOAT16: return DataType::f16;
        case Tensor::DOUBLE: return DataType::f64;
        case Tensor::BOOL:
        case Tensor::UINT8: return DataType::u8;
        case Tensor::INT8: return DataType::s8;
        case Tensor::UINT16: return DataType::u16;
        case Tensor::INT16: return DataType::s16;
        case Tensor::UINT32: return DataType::u32;
        case Tensor::INT32: return DataType::s32;
        case Tensor::UINT64: return DataType::u64;
        case Tensor::INT64: return DataType::s64;
        default: return std::nullopt;
    }
}

std::string type_name(int64_t code) {
    constexpr std::array kNames = {"undefined",      "float",    "uint8",        "int8",           "uint16",
                                   "int16",          "int32",    "int64",        "string",         "bool",
                                   "float16",        "double",   "uint32",       "uint64",         "complex64",
                                   "complex128",     "bfloat16", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2",
                                   "float8e5m2fnuz", "uint4",    "int4",         "float4e2m1"};
    return static_cast<size_t>(code) < kNames.size() ? kNames[code] : text("type ", code);
}

size_t checked_file_size(const fs::path& path) {
    std::error_code error;
    const size_t size = fs::file_size(path, error);
    if (error) invalid(error == std::errc::not_supported ? "it is not a regular file" : error.message());
    if (size >= kMostBytes) unsupported("it is over the limit of 2 GiB");
    return size;
}

void read_file(const fs::path& path, size_t offset, std::vector<uint8_t>& bytes) {
    std::ifstream file(path, std::ios::binary);
    if (!file) invalid(std::generic_category().message(errno));
    file.seekg(static_cast<std::streamoff>(offset));
    if (!file.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size())))
        invalid("it could not be read to its end");
}

fs::path TensorReader::find(const std::string& location) const {
    if (folder_.empty()) invalid("the model came as bytes, without a folder");
    const fs::path name = fs::path(location).lexically_normal();
    if (name.empty() || location.find('\0') != std::string::npos) invalid("that is no file's name");
    if (name.is_absolute() || *name.begin() == "..") invalid("it is outside the model's folder");
    std::error_code error;
    fs::path file = fs::canonical(folder_ / name, error);
    if (error) invalid(error.message(), "; it belongs beside the model");
    if (!is_inside(file, folder_) && !is_inside(file, store_)) invalid("it links to outside the model's folder");
    return file;
}

TensorReader::Data TensorReader::read_external(const schema::TensorProto& tensor, size_t bytes) {
    std::string location;
    size_t offset = 0;
    for (const schema::StringStringEntryProto& entry : tensor.external_data()) {
        if (entry.key() == "location") location = entry.value();
        if (entry.key() == "offset") offset = whole_number(entry);
        if (entry.key() == "length" && whole_number(entry) != bytes)
            invalid("its external length is ", entry.value(), " bytes, but its shape takes ", bytes);
    }
    return about(text("external data '", location, "'"), [&] {
        const fs::path file = find(location);
        Data& part = parts_[{file, offset, bytes}];
        if (part) return part;
        const size_t size = checked_file_size(file);
        if (offset > size || bytes > size - offset)
            invalid("it is cut short, with ", size, " bytes where ", bytes, " are needed from ", offset, " on");
        if ((bytes_read_[file] += bytes) >= kMostBytes) unsupported("its tensors are over the limit of 2 GiB");
        std::vector<uint8_t> elements(bytes);
        read_file(file, offset, elements);
        return part = std::make_shared<const std::vector<uint8_t>>(std::move(elements));
    });
}

Value TensorReader::read(const schema::TensorProto& tensor) {
    const std::optional<DataType> type = type_of(tensor.data_type());
    if (!type) unsupported("its type is ", type_name(tensor.data_type()));
    if (tensor.has_segment()) unsupported("it is in segments");
    Value value{*type, {tensor.dims().begin(), tensor.dims().end()}};
    check_shape(value);
    if (tensor.data_location() == schema::TensorProto::EXTERNAL) {
        value.data = read_external(tensor, value.bytes());
        return value;
    }
    if (const std::string& raw = tensor.raw_data(); !raw.empty()) {
        if (raw.size() != value.bytes())
            invalid("it has ", raw.size(), " bytes, but ", value.shape, " of ", to_string(*type), " takes ",
                    value.bytes());
        const auto* bytes = reinterpret_cast<const uint8_t*>(raw.data());
        return Graph::constant(*type, value.shape, {bytes, bytes + raw.size()});
    }
    switch (*type) {
        case DataType::f32: return from_list(value, tensor.float_data());
        case DataType::f64: return from_list(value, tensor.double_data());
        case DataType::s64: return from_list(value, tensor.int64_data());
        case DataType::u32:
        case DataType::u64: return from_list(value, tensor.uint64_data());
        default: return from_list(value, tensor.int32_data());
    }
}

}  // namespace halops::onnx::detail
