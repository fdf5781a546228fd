// Models, and the sessions that run them.
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include "bindings/python/native/native.h"
#include "harness/network_check.h"
#include "harness/network_trial.h"
#include "harness/records.h"
#include "harness/session_trial.h"

namespace halops::python {
namespace {

using ScaleAndZero = std::optional<std::pair<float, int32_t>>;
using Declared =
    std::tuple<std::string, std::string, std::optional<Graph::Shape>, std::vector<std::string>, ScaleAndZero>;
// An input's shape and bytes.
using Feed = std::pair<Graph::Shape, Bytes>;
// An output's type, shape and bytes.
using Fetched = std::tuple<std::string, Graph::Shape, nb::ndarray<nb::numpy, uint8_t, nb::ndim<1>>>;

std::vector<Declared> declared(const std::vector<Declaration>& all) {
    std::vector<Declared> list;
    list.reserve(all.size());
    for (const Declaration& one : all) {
        ScaleAndZero numbers;
        if (one.quantization) numbers = {one.quantization->scale, one.quantization->zero_point};
        list.emplace_back(one.name, to_string(one.type), one.shape, one.axis_names, numbers);
    }
    return list;
}

// A session reports on the thread that called it, and each call has a listener of its own.
thread_local const Progress* listener = nullptr;

template <class Call>
auto reporting_to(const Progress& progress, const Call& call) {
    listener = &progress;
    const std::shared_ptr<void> on_return(nullptr, [](void* /*unused*/) { listener = nullptr; });
    return require(call());
}

Session create_session(const Context& context, const Model& model, NetworkOptions network, bool replay) {
    SessionOptions options{std::move(network), context};
    options.replay = replay;
    options.progress = [](size_t done, size_t total) {
        if (listener != nullptr && *listener) (*listener)(done, total);
    };
    return require(Session::create(model, options));
}

// The feeds are in the model's order.
std::vector<Fetched> run(const Session& session, const std::vector<Feed>& feeds, const std::vector<std::string>& names,
                         const std::optional<Progress>& progress) {
    std::vector<Input> inputs;
    for (const auto& [shape, bytes] : feeds) {
        const Declaration& input = session.inputs().at(inputs.size());
        inputs.emplace_back(input.name, input.type, bytes.data(), bytes.size(), shape);
    }
    const Progress report = progress.value_or(nullptr);
    std::vector<Output> outputs;
    {
        const nb::gil_scoped_release released;
        outputs = reporting_to(report, [&] { return session.run(inputs, {{names.begin(), names.end()}}); });
    }
    std::vector<Fetched> fetched;
    for (const Output& output : outputs) {
        using Memory = std::shared_ptr<void>;
        const nb::capsule owner(new Memory(output.host),
                                [](void* memory) noexcept { delete static_cast<Memory*>(memory); });
        fetched.emplace_back(to_string(output.type), output.shape,
                             std::tuple_element_t<2, Fetched>(output.host.get(), {output.bytes()}, owner));
    }
    return fetched;
}

// Returns the time and the error.
std::pair<double, std::optional<double>> bench_network(const Context& context, const Graph& graph,
                                                       const NetworkOptions& options, double seconds, bool checks,
                                                       const Progress& progress) {
    NetworkOptions reporting = options;
    reporting.progress = progress;
    const std::vector<harness::HostArray> inputs = harness::random_inputs(graph, 1);
    const harness::SessionTrial trial(context, require(Model::of(graph)), reporting, harness::named_for(graph, inputs));
    const harness::Verdict verdict =
        checks ? harness::judge_network(context, graph, options, inputs, trial.run()) : harness::NetworkVerdict();
    if (!verdict.failure.empty()) throw std::runtime_error(verdict.failure);
    return {time_interruptibly(
                context, [&] { return trial.enqueue(); }, seconds, progress),
            checks ? std::optional(verdict.error) : std::nullopt};
}

std::string explain_network(const Context* context, const std::string& profile, const std::string& name,
                            const Graph& graph, const NetworkOptions& options) {
    return harness::json_text(harness::record(
        name, require(context != nullptr ? Network::explain(*context, graph, options)
                                         : Network::explain_for(require(typical_device(profile)), graph, options))));
}

// As bytes, which a file need not have in UTF-8.
nb::tuple metadata_of(const Session& session) {
    const Metadata& metadata = session.metadata();
    const auto bytes = [](const std::string& text) { return nb::bytes(text.data(), text.size()); };
    nb::dict properties;
    for (const auto& [key, value] : metadata.properties) properties[bytes(key)] = bytes(value);
    return nb::make_tuple(nb::make_tuple(bytes(metadata.producer), bytes(metadata.graph_name), bytes(metadata.domain),
                                         bytes(metadata.description)),
                          metadata.version, properties);
}

}  // namespace

void add_networks(nb::module_& module) {
    using Names = std::vector<std::string>;
    nb::class_<Graph>(module, "Graph");  // NOLINT(bugprone-unused-raii): that declares it
    nb::class_<Model>(module, "Model")
        .def_static(
            "open",
            [](const std::filesystem::path& path, const Names& inputs, const Names& outputs,
               const std::string& signature) {
                return require(Model::open(path.string(), {inputs, outputs, signature}));
            },
            WithoutGil())
        .def_static(
            "parse",
            [](const Bytes& bytes, const Names& inputs, const Names& outputs, const std::string& signature) {
                return require(Model::parse(bytes.data(), bytes.size(), {}, {inputs, outputs, signature}));
            },
            WithoutGil())
        .def(
            "graph", [](const Model& model, const Shapes& shapes) { return require(model.graph(shapes)); },
            WithoutGil());

    nb::class_<NetworkOptions>(module, "NetworkOptions")
        .def("__init__", [](NetworkOptions* self, const std::string& type, Names keep_f32, bool fast, bool specialize,
                            int input_storage) {
            new (self) NetworkOptions{{}, std::move(keep_f32), fast ? Precision::fast : Precision::exact, specialize};
            self->input_storage = static_cast<InputStorage>(input_storage);
            if (!type.empty()) self->type = type == "f16" ? DataType::f16 : DataType::f32;
        });

    nb::class_<Session>(module, "Session")
        .def("inputs", [](const Session& session) { return declared(session.inputs()); })
        .def("outputs", [](const Session& session) { return declared(session.outputs()); })
        .def("metadata", metadata_of)
        .def(
            "prepare",
            [](const Session& session, const Progress& progress) {
                return declared(reporting_to(progress, [&] { return session.prepare(); }).outputs);
            },
            WithoutGil())
        .def("run", run, nb::arg(), nb::arg(), nb::arg().none());

    module.def("create_session", create_session, WithoutGil());
    module.def("bench_network", bench_network, WithoutGil());
    module.def("explain_network", explain_network, nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
               WithoutGil());
}

}  // namespace halops::python
