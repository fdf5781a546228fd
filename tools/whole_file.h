// Writes a file so that it appears whole or not at all.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <tuple>

#include "tools/failure.h"

namespace halops::tools {

inline void check_writable(const std::string& path) {
    namespace fs = std::filesystem;
    if (fs::is_directory(path)) throw BadInput(path + ": cannot write it: it is a folder");
    const fs::path needed = fs::exists(path) ? fs::path(path) : fs::weakly_canonical(fs::absolute(path)).parent_path();
    if (access(needed.c_str(), W_OK) != 0) throw BadInput(path + ": cannot write it: " + std::strerror(errno));
}

// Gives a draft the permissions of the file that it will replace, if there is one.
inline void copy_permissions(const std::string& target, const std::string& draft) {
    struct stat old = {};
    if (stat(target.c_str(), &old) != 0) return;
    // Only root may give a file away, and only a member may give it to a group. Some file systems have no modes.
    if (chown(draft.c_str(), old.st_uid, old.st_gid) != 0) std::ignore = chown(draft.c_str(), getuid(), old.st_gid);
    chmod(draft.c_str(), old.st_mode & 07777);
}

inline void write_whole_file(const std::string& path, const std::function<void(std::ostream&)>& write) {
    namespace fs = std::filesystem;
    // A pipe or a device cannot be replaced, and a link should keep pointing at the file.
    const bool replace = !fs::exists(path) || fs::is_regular_file(path);
    const std::string target = replace ? fs::weakly_canonical(path).string() : path;
    const std::string draft = replace ? target + "." + std::to_string(getpid()) + ".part" : path;
    std::ofstream file(draft, std::ios::binary);
    if (!file) throw BadInput(path + ": cannot write it: " + std::strerror(errno));
    try {
        if (replace) copy_permissions(target, draft);  // First, as the contents may be private.
        write(file);
    } catch (...) {
        if (replace) fs::remove(draft);
        throw;
    }
    file.close();
    if (!file || (replace && std::rename(draft.c_str(), target.c_str()) != 0)) {
        const std::string cause = std::strerror(errno);
        if (replace) fs::remove(draft);
        throw std::runtime_error(path + ": cannot write it: " + cause);
    }
}

}  // namespace halops::tools
