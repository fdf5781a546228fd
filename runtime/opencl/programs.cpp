#include "runtime/opencl/programs.h"

namespace halops::detail {
namespace {

Result<Owned<cl_program>> compile(cl_context context, const DeviceInfo& device, const std::string& source) {
    const char* text = source.c_str();
    HALOPS_LET(program, HALOPS_MAKE(clCreateProgramWithSource, context, 1, &text, nullptr));
    const Status built = check(clBuildProgram(program.get(), 1, &device.id, "-w", nullptr, nullptr), "clBuildProgram");
    if (built.ok()) return program;

    const auto log = query_text("clGetProgramBuildInfo", [&](auto... rest) {
        return clGetProgramBuildInfo(program.get(), device.id, CL_PROGRAM_BUILD_LOG, rest...);
    });
    return Status(built.code(), log.ok() ? concat(built.message(), ":\n", *log) : built.message());
}

}  // namespace

Result<std::shared_ptr<const Program>> Programs::get(cl_context context, const DeviceInfo& device, std::string source,
                                                     bool lasting) {
    const size_t hash = std::hash<std::string>()(source);
    std::unique_lock lock(mutex_);
    for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
        auto known = entry->second.lock();
        if (known && known->source == source) return known;
    }

    lock.unlock();  // Other threads may compile meanwhile; at worst two compile the same text.
    HALOPS_LET(handle, compile(context, device, source));
    auto program = std::make_shared<const Program>(Program{std::move(source), handle});
    lock.lock();

    for (auto entry = by_hash_.begin(); entry != by_hash_.end();) {
        entry = entry->second.expired() ? by_hash_.erase(entry) : std::next(entry);
    }
    by_hash_.emplace(hash, program);
    if (lasting) lasting_.push_back(program);
    return program;
}

}  // namespace halops::detail
