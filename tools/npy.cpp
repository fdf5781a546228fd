#include "tools/npy.h"

#include <cstring>
#include <fstream>
#include <xtensor/xnpy.hpp>

#include "tools/failure.h"
#include "tools/whole_file.h"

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

}  // namespace

HostArray read_npy(const std::string& path, DataType type, const std::vector<int64_t>& shape) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw BadInput(path + ": " + std::strerror(errno));
    const Header header = read_header(file, path);
    const std::vector<size_t> wanted(shape.begin(), shape.end());
    if (header.type != type_code(type)) {
        throw BadInput(path + ": its type is '" + header.type + "', but the problem needs " + to_string(type) + " ('" +
                       type_code(type) + "')");
    }
    if (header.shape != wanted) {
        throw BadInput(path + ": its shape is " + shape_text(header.shape) + ", but the problem needs " +
                       shape_text(wanted));
    }
    if (header.fortran_order) throw BadInput(path + ": it is in Fortran order; save numpy.ascontiguousarray of it");

    HostArray array(type, xt::compute_size(wanted));
    if (!file.read(reinterpret_cast<char*>(array.bytes.data()), static_cast<std::streamsize>(array.bytes.size()))) {
        throw BadInput(path + ": it is cut short, with " + std::to_string(file.gcount()) + " of " +
                       std::to_string(array.bytes.size()) + " bytes of data");
    }
    return array;
}

void write_npy(const std::string& path, const HostArray& array, const std::vector<int64_t>& shape) {
    write_whole_file(path, [&](std::ostream& file) {
        xt::detail::write_header(file, type_code(array.type), false, shape);
        file.write(reinterpret_cast<const char*>(array.bytes.data()), static_cast<std::streamsize>(array.bytes.size()));
    });
}

}  // namespace halops::tools
