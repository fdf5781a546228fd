#include "tools/npy.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <xtensor/xnpy.hpp>

#include "tools/failure.h"

namespace halops::tools {
namespace {

// xtensor's arrays have no f16 and trust a file's own size, so only its header functions are used.
struct Header {
    std::string type;
    bool fortran_order = false;
    std::vector<size_t> shape;
};

std::string type_code(DataType type) {
    const char kind = to_string(type)[0];
    return std::string(size_of(type) == 1 ? "|" : "<") + (kind == 's' ? 'i' : kind) + std::to_string(size_of(type));
}

std::string shape_text(const std::vector<size_t>& shape) {
    std::string text;
    for (const size_t extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
    return "(" + text + ")";
}

Header read_header(std::istream& file, const std::string& path) {
    if (!file) throw BadInput(path + ": " + std::strerror(errno));
    file.exceptions(std::ios::failbit);
    try {
        unsigned char major = 0;
        unsigned char minor = 0;
        xt::detail::read_magic(file, &major, &minor);
        Header header;
        xt::detail::parse_header(major == 1 ? xt::detail::read_header_1_0(file) : xt::detail::read_header_2_0(file),
                                 header.type, &header.fortran_order, header.shape);
        file.exceptions(std::ios::goodbit);
        return header;
    } catch (const std::ios::failure&) {
        throw BadInput(path + ": it is cut short inside its header, or is not a .npy file");
    } catch (const std::exception& error) {
        throw BadInput(path + ": it is not a .npy file of plain numbers (" + error.what() + ")");
    }
}

void swap_bytes(HostArray& array) {
    const auto size = static_cast<ptrdiff_t>(size_of(array.type));
    for (auto element = array.bytes.begin(); element != array.bytes.end(); element += size)
        std::reverse(element, element + size);
}

// In Fortran order the first axis is the fastest.
HostArray to_c_order(const HostArray& array, const std::vector<size_t>& shape) {
    const size_t size = size_of(array.type);
    const size_t count = array.size();
    HostArray result(array.type, count);
    for (size_t to = 0; to < count; ++to) {
        size_t from = 0;
        size_t rest = to;
        for (auto extent = shape.rbegin(); extent != shape.rend(); ++extent) {
            from = from * *extent + rest % *extent;
            rest /= *extent;
        }
        std::memcpy(&result.bytes[to * size], &array.bytes[from * size], size);
    }
    return result;
}

}  // namespace

std::vector<int64_t> read_npy_shape(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    const std::vector<size_t> shape = read_header(file, path).shape;
    return {shape.begin(), shape.end()};
}

HostArray read_npy(const std::string& path, DataType type, const std::vector<int64_t>& shape, bool takes_f32,
                   const std::string& reader) {
    std::ifstream file(path, std::ios::binary);
    const Header header = read_header(file, path);
    const std::vector<size_t> wanted(shape.begin(), shape.end());
    // A type's first character is its byte order.
    if (takes_f32 && header.type.find("f4") == 1) type = DataType::f32;
    if (header.type.empty() || header.type.substr(1) != type_code(type).substr(1)) {
        throw BadInput(path + ": its type is '" + header.type + "', but " + reader + " needs " + to_string(type) +
                       " ('" + type_code(type) + "')");
    }
    if (header.shape != wanted) {
        throw BadInput(path + ": its shape is " + shape_text(header.shape) + ", but " + reader + " needs " +
                       shape_text(wanted));
    }

    HostArray array(type, xt::compute_size(wanted));
    if (!file.read(reinterpret_cast<char*>(array.bytes.data()), static_cast<std::streamsize>(array.bytes.size()))) {
        throw BadInput(path + ": it is cut short, with " + std::to_string(file.gcount()) + " of " +
                       std::to_string(array.bytes.size()) + " bytes of data");
    }
    if (header.type[0] == '>') swap_bytes(array);
    if (header.fortran_order) return to_c_order(array, wanted);
    return array;
}

void write_npy(std::ostream& file, const HostArray& array, const std::vector<int64_t>& shape) {
    xt::detail::write_header(file, type_code(array.type), false, shape);
    file.write(reinterpret_cast<const char*>(array.bytes.data()), static_cast<std::streamsize>(array.bytes.size()));
}

}  // namespace halops::tools
