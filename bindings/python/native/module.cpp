// Errors, devices and contexts.
#include "bindings/python/native/native.h"
#include "harness/trial.h"
#include "harness/user_cache.h"

namespace halops {

// The command's version calls OpenCL itself, which this module does not link.
Image harness::rgba_image(const Context& /*context*/, const Dims& /*shape*/, HostArray& /*pixels*/) {
    throw Unsupported("from_image: an array is no OpenCL image");
}

namespace python {
namespace {

nb::list devices() {
    std::vector<DeviceInfo> all;
    {
        const nb::gil_scoped_release released;
        all = require(list_devices());
    }
    nb::list records;
    for (const DeviceInfo& device : all) {
        nb::dict record;
        record["index"] = records.size();
        record["name"] = device.name;
        record["platform"] = device.platform;
        record["driver"] = device.driver;
        record["is_gpu"] = device.is_gpu;
        record["is_default"] = records.size() == default_device(all);
        record["profile"] = profile_of(device);
        record["compute_units"] = device.compute_units;
        records.append(record);
    }
    return records;
}

// Without a folder the programs are kept in memory, so that a problem which comes again is not compiled again.
Context open_context(std::optional<size_t> device, const std::optional<std::filesystem::path>& cache,
                     const std::optional<std::filesystem::path>& tuning, const std::optional<std::string>& profile,
                     bool low_priority, std::function<void(nb::bytes)> warn) {
    ContextOptions options{device, tuning.value_or("").string()};
    options.cache_folder = cache.value_or("").string();
    options.profile = profile.value_or("");
    options.low_priority = low_priority;
    if (!cache) options.cache_bytes.emplace();
    options.log = [warn = std::move(warn)](LogLevel level, const std::string& message) {
        if (level != LogLevel::warning) return;
        const nb::gil_scoped_acquire acquired;
        warn(nb::bytes(message.data(), message.size()));
    };
    return require(Context::create(options));
}

// A message may quote a file's bytes, which need not be UTF-8.
void raise(PyObject* type, const std::exception& error) {
    PyErr_SetObject(type, nb::steal(PyUnicode_DecodeUTF8(error.what(),
                                                         static_cast<Py_ssize_t>(std::strlen(error.what())), "replace"))
                              .ptr());
}

}  // namespace
}  // namespace python
}  // namespace halops

NB_MODULE(_native, module) {
    using namespace halops;
    using namespace halops::python;
    nb::set_leak_warnings(false);  // Contexts are cached for the life of the process.
    PyObject* unsupported =
        PyErr_NewExceptionWithDoc("halops.UnsupportedError", "It is legal, but halops or this device cannot run it.",
                                  PyExc_NotImplementedError, nullptr);
    module.attr("UnsupportedError") = nb::borrow(unsupported);
    nb::register_exception_translator(
        [](const std::exception_ptr& thrown, void* type) {
            try {
                std::rethrow_exception(thrown);
            } catch (const harness::BadInput& error) {
                raise(harness::is_unsupported(error) ? static_cast<PyObject*>(type) : PyExc_ValueError, error);
            }
        },
        unsupported);

    module.attr("version") = version();
    module.def("devices", devices);
    module.def("user_cache_folder", [](const std::function<void(nb::bytes)>& warn) {
        return std::filesystem::path(
            harness::user_cache_folder([&](const std::string& text) { warn(nb::bytes(text.data(), text.size())); }));
    });
    module.def("open_context", open_context, nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg().none(),
               nb::arg(), nb::arg(), WithoutGil());
    nb::class_<Context>(module, "Context").def_prop_ro("device_name", [](const Context& context) {
        return context.device().name;
    });
    add_operators(module);
    add_networks(module);
}
