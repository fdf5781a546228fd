// Runs MobileNetV2 with halops, checks its logits against the CPU reference, and times it.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <future>
#include <nlohmann/json.hpp>
#include <numeric>

#include "examples/mobilenet_v2/network.h"
#include "examples/mobilenet_v2/photo.h"
#include "halops/timing.h"
#include "tools/failure.h"
#include "tools/reference.h"

namespace example {
namespace {

using namespace halops;
using tools::HostArray;
using tools::require;
using Clock = std::chrono::steady_clock;

struct Settings {
    int batch = 1;
    int threads = 8;
    DataType type = DataType::f32;
    std::string weights, photo, labels;
    ContextOptions context;
    Options options;
};

// More threads let the driver compile several programs at once.
std::vector<Operator> create_operators(const Context& context, const std::vector<Layer>& layers,
                                       const Settings& settings) {
    std::vector<std::optional<Operator>> made(layers.size());
    std::atomic<size_t> next = 0;
    const auto work = [&] {
        for (size_t i = 0; (i = next++) < layers.size();) {
            made[i] = require(create_operator(context, context.queue(), layers[i].problem,
                                              layers[i].arrays.as_weights(), settings.options));
        }
    };
    std::vector<std::future<void>> threads(settings.threads - 1);
    for (auto& thread : threads) thread = std::async(std::launch::async, work);
    work();
    for (auto& thread : threads) thread.get();

    std::vector<Operator> operators;
    operators.reserve(made.size());
    for (const auto& layer : made) operators.push_back(*layer);
    return operators;
}

// The network on the device: an operator per layer, and a few buffers that they take turns with.
class Runner {
public:
    Runner(const Context& context, const std::vector<Layer>& layers, std::vector<Operator> operators,
           const HostArray& images)
        : queue_(context.queue()), operators_(std::move(operators)) {
        size_t largest = images.bytes.size();
        size_t workspace = 1;
        for (const Operator& layer : operators_) {
            largest = std::max(largest, layer.output().bytes());
            workspace = std::max(workspace, layer.workspace_bytes());
        }
        for (int i = 0; i <= kActivations; ++i) buffers_.push_back(require(Buffer::create(context, largest)));
        buffers_.push_back(require(Buffer::create(context, workspace)));
        require(buffers_[kActivations].upload(queue_, images.bytes));
        for (const Layer& layer : layers) {
            arguments_.push_back({buffers_[layer.input], buffers_[layer.output]});
            arguments_.back().workspace = buffers_.back();
            if (layer.residual >= 0) arguments_.back().operands = {buffers_[layer.residual]};
        }
        result_ = layers.back().output;
    }

    const Operator& layer(size_t index) const { return operators_[index]; }

    HostArray logits() const {
        require(enqueue(0, operators_.size()));
        HostArray values(operators_.back().output().type, operators_.back().output().elements());
        require(buffers_[result_].download(queue_, values.bytes.data(), values.bytes.size()));
        return values;
    }

    // Microseconds for each pass over layers [first, last).
    double time(size_t first, size_t last, double seconds) const {
        const auto pass = [&] { return enqueue(first, last); };
        return require(time_runs(queue_, pass, seconds));
    }

private:
    Status enqueue(size_t first, size_t last) const {
        for (size_t i = first; i < last; ++i) {
            if (Status status = operators_[i].run(queue_, arguments_[i]); !status.ok()) return status;
        }
        return {};
    }

    cl_command_queue queue_;
    std::vector<Operator> operators_;
    std::vector<Buffer> buffers_;
    std::vector<RunArgs> arguments_;
    int result_ = 0;
};

// The largest difference from the CPU reference, as a share of its largest logit.
double error_of(const std::vector<double>& logits, const std::vector<Layer>& layers, const HostArray& images) {
    std::vector<HostArray> buffers(kActivations + 1, images);
    for (const Layer& layer : layers) {
        tools::Sample sample = layer.arrays;
        sample.input = buffers[layer.input];
        if (layer.residual >= 0) sample.operands = {buffers[layer.residual]};
        buffers[layer.output] = {images.type, tools::Reference(layer.problem, sample).values()};
    }
    const std::vector<double> expected = buffers[layers.back().output].values();
    double worst = 0;
    double largest = 0;
    for (size_t i = 0; i < logits.size(); ++i) {
        if (!std::isfinite(logits[i] - expected[i])) return HUGE_VAL;
        worst = std::max(worst, std::abs(logits[i] - expected[i]));
        largest = std::max(largest, std::abs(expected[i]));
    }
    return worst / largest;
}

std::map<std::string, std::string> read_labels(const std::string& path) {
    if (path.empty()) return {};
    try {
        return nlohmann::json::parse(std::ifstream(path)).at("id2label");
    } catch (const nlohmann::json::exception& error) {
        throw tools::BadInput(path + ": it is not JSON with an id2label object: " + error.what());
    }
}

void print_top_five(const std::vector<double>& logits, std::map<std::string, std::string> labels) {
    std::vector<int> classes(kClasses);
    std::iota(classes.begin(), classes.end(), 0);
    std::stable_sort(classes.begin(), classes.end(), [&](int a, int b) { return logits[a] > logits[b]; });
    std::printf("\ntop five classes:\n");
    for (int i = 0; i < 5; ++i) {
        std::printf("  %3d  logit %8.5f  %s\n", classes[i], logits[classes[i]],
                    labels[std::to_string(classes[i])].c_str());
    }
}

int run(const Settings& settings) {
    Checkpoint checkpoint(settings.weights);
    const std::vector<Layer> layers = mobilenet_v2(checkpoint, settings.type, settings.batch);
    const HostArray images(settings.type, load_images(settings.photo, settings.batch));
    const auto labels = read_labels(settings.labels);
    const Context context = require(Context::create(settings.context));
    std::printf("device: %s\nweights: %s\ninput: %s, batch %d, %s\n", context.device().name.c_str(),
                settings.weights.empty() ? "seeded, not trained" : settings.weights.c_str(),
                settings.photo.empty() ? "seeded noise" : settings.photo.c_str(), settings.batch,
                to_string(settings.type).c_str());
    std::fflush(stdout);

    const auto start = Clock::now();
    const Runner runner(context, layers, create_operators(context, layers, settings), images);
    const std::chrono::duration<double, std::milli> creation = Clock::now() - start;
    std::printf("created %zu operators in %.0f ms\n\n", layers.size(), creation.count());
    const std::vector<double> logits = runner.logits().values();

    for (size_t i = 0; i < layers.size(); ++i) {
        std::printf("%-22s %10.1f us  %-30s %s\n", layers[i].name.c_str(), runner.time(i, i + 1, 0.005),
                    runner.layer(i).selection().schedule.c_str(), to_string(layers[i].problem).c_str());
    }
    std::printf("%-22s %10.1f us\n", "total", runner.time(0, layers.size(), 0.1));

    const double allowed =
        settings.type == DataType::f32 ? 1e-4 : 1e-2;  // Ten layers' worth of the operators' own allowance.
    const double error = error_of(logits, layers, images);
    std::printf("\nlogits %s the CPU reference: error %.1e, allowed %.0e\n", error <= allowed ? "match" : "DIFFER FROM",
                error, allowed);
    if (!settings.photo.empty() && !settings.weights.empty()) print_top_five(logits, labels);
    return error <= allowed ? 0 : 1;
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) try {
    example::Settings settings;
    CLI::App app("Runs MobileNetV2 with halops, checks it against the CPU reference, and times it.");
    app.add_option("--batch", settings.batch, "Images per pass")->check(CLI::Range(1, 256));
    const auto set_type = [&](const std::string& word) {
        settings.type = word == "f16" ? halops::DataType::f16 : halops::DataType::f32;
    };
    app.add_option_function<std::string>("--type", set_type, "Of the tensors and weights; f32 if not given")
        ->transform(CLI::IsMember({"f32", "f16"}, CLI::ignore_case));
    app.add_option("--weights", settings.weights, "timm's mobilenetv2_100, as safetensors; seeded if not given")
        ->check(CLI::ExistingFile);
    app.add_option("--photo", settings.photo, "A JPEG or PNG file to classify")->check(CLI::ExistingFile);
    app.add_option("--labels", settings.labels, "A JSON file whose id2label names the classes")
        ->check(CLI::ExistingFile);
    app.add_option("--device", settings.context.device, "Its number in `halops devices`")->check(CLI::Range(0, 999));
    app.add_option("--tuning", settings.context.tuning_file, "A file from `halops tune`");
    app.add_option("--cache", settings.context.cache_folder, "A folder for compiled programs");
    app.add_option("--threads", settings.threads, "That create the operators, the main one among them")
        ->check(CLI::Range(1, 64))
        ->capture_default_str();
    bool verbose = false;
    app.add_flag("--verbose", verbose, "Log schedule choices and compiles");
    settings.context.log = [&](halops::LogLevel level, const std::string& message) {
        if (verbose || level == halops::LogLevel::warning) std::fprintf(stderr, "%s\n", message.c_str());
    };
    app.add_flag("--specialize", settings.options.specialize, "Compile each layer for its exact shape");
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 2;
    }
    return example::run(settings);
} catch (const std::exception& error) {
    std::fprintf(stderr, "mobilenet_v2: %s\n", error.what());
    return dynamic_cast<const halops::tools::BadInput*>(&error) != nullptr ? 2 : 1;
}
