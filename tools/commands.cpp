#include "tools/commands.h"

#include <algorithm>
#include <iostream>

#include "tools/failure.h"
#include "tools/npy.h"
#include "tools/trial.h"
#include "tools/whole_file.h"

namespace halops::tools {
namespace {

std::vector<int64_t> file_shape(const Problem& problem, const TensorDesc& tensor) {
    const Dims& s = tensor.shape;
    if (const auto* matrix = std::get_if<ConvertFullyConnectedWeightsDesc>(&problem)) {
        return matrix->order == MatrixOrder::ko ? std::vector{s.h * s.w, s.c} : std::vector{s.c, s.h * s.w};
    }
    return tensor.layout == Layout::nhwc ? std::vector{s.n, s.h, s.w, s.c} : std::vector{s.n, s.c, s.h, s.w};
}

void read_weights(const Signature& arrays, std::map<std::string, std::string> paths, Sample& sample) {
    for (const WeightSignature& array : arrays.weights) {
        const std::string path = std::exchange(paths[array.name], "");
        // A bias that is not given is zero.
        if (path.empty() && array.name.find("bias") == std::string::npos)
            throw BadInput(option_for(array.name) + ": missing, and the problem needs it");
        sample.array(array) =
            path.empty() ? HostArray(array.type, array.outputs) : read_npy(path, array.type, array.shape);
    }
    for (const auto& [name, path] : paths) {
        if (!path.empty()) throw BadInput(option_for(name) + ": given, but the problem has no use for it");
    }
}

Sample read_sample(const Problem& problem, const Signature& arrays, const RunFiles& files) {
    if (files.operands.size() != arrays.operands.size()) {
        throw BadInput("--operand: " + std::to_string(files.operands.size()) + " given, but the post-ops need " +
                       std::to_string(arrays.operands.size()));
    }
    const DataType type = arrays.input.type;
    Sample sample;
    sample.input = read_npy(files.input, type, file_shape(problem, arrays.input));
    read_weights(arrays, files.weights, sample);
    for (size_t i = 0; i < files.operands.size(); ++i) {
        sample.operands.push_back(read_npy(files.operands[i], type, file_shape(problem, arrays.operands[i])));
    }
    return sample;
}

}  // namespace

std::string option_for(std::string array) {
    std::replace(array.begin(), array.end(), '_', '-');
    return "--" + array;
}

int devices_command() {
    const std::vector<DeviceInfo> devices = require(list_devices());
    for (size_t i = 0; i < devices.size(); ++i) {
        const DeviceInfo& device = devices[i];
        std::cout << i << ": " << device.name << (i == default_device(devices) ? " (default)" : "") << "\n   "
                  << (device.is_gpu ? "GPU" : "not a GPU") << "; " << device.platform << ", driver " << device.driver
                  << "\n   " << device.compute_units << " compute units; work groups up to "
                  << device.max_work_group_size << "; " << device.local_memory_bytes / 1024 << " KiB of "
                  << (device.dedicated_local_memory ? "dedicated" : "emulated") << " local memory; buffers up to "
                  << (device.max_allocation_bytes >> 20) << " MiB\n   ";
        if (!device.has_f32_images) {
            std::cout << "no images\n";
            continue;
        }
        std::cout << "images up to " << device.max_image_width << "x" << device.max_image_height
                  << "; cl_khr_image2d_from_buffer: ";
        std::cout << (device.has_image2d_from_buffer
                          ? "yes, pitch alignment " + std::to_string(device.image_pitch_alignment)
                          : "no")
                  << "\n";
    }
    return 0;
}

int check_command(const Request& request, uint32_t seed) {
    const std::vector<Case> cases = read_cases(request);
    const Context context = open_context(request);
    for (const Case& problem : cases) rows_of(context, problem, request.options);

    std::cout << "device: " << context.device().name << "\n";
    int passed = 0;
    int failed = 0;
    for (const Case& problem : cases) {
        Trial trial(context, problem.problem, random_sample(problem.problem, seed));
        for (const Options& options : rows_of(context, problem, request.options)) {
            std::string schedule = options.schedule;
            Verdict verdict;
            try {
                const Operator layer = trial.create(options);
                schedule = layer.selection().schedule;
                verdict = trial.check(layer);
            } catch (const std::runtime_error& error) {
                verdict.failure = error.what();
            }
            ++(verdict.failure.empty() ? passed : failed);
            std::cout << (verdict.failure.empty() ? "ok    " : "FAIL  ") << problem.text << "  [" << schedule << "]  ";
            if (verdict.failure.empty()) std::cout << "error " << verdict.error;
            std::cout << verdict.failure << std::endl;
        }
    }
    std::cout << passed << " passed, " << failed << " failed\n";
    return failed == 0 ? 0 : 1;
}

int explain_command(const Request& request, bool show_source) {
    const std::vector<Case> cases = read_cases(request);
    const Context context = open_context(request);
    std::cout << "device: " << context.device().name << "\n";
    for (const Case& problem : cases) {
        const Selection selection = selection_of(context, problem, request.options);
        std::cout << "\nproblem: " << problem.text << "\nschedule: " << selection.schedule
                  << "\nkernel: " << selection.kernel_name << "\nweights: " << to_string(selection.storage) << "\n  "
                  << selection.storage_reason << "\nschedules:\n";
        for (const Candidate& candidate : selection.candidates)
            std::cout << "  " << candidate.schedule << ": " << candidate.verdict << "\n";
        if (show_source) {
            const Sample sample = random_sample(problem.problem, 1);
            std::cout << require(create_operator(context, context.queue(), problem.problem, sample.as_weights(),
                                                 request.options))
                             .kernel_source();
        }
    }
    return 0;
}

int tune_command(const Request& request, double seconds, const std::string& output) {
    const std::vector<Case> cases = read_cases(request);
    if (!request.options.schedule.empty()) throw BadInput("--schedule: tune tries every schedule");
    const Context context = open_context(request);
    std::vector<Problem> problems;
    problems.reserve(cases.size());
    for (const Case& problem : cases) problems.push_back(problem.problem);

    TuneOptions options{seconds, request.options.storage, request.options.specialize};
    if (std::filesystem::is_regular_file(output)) options.earlier = read_text(output);
    if (const Status readable = tune(context, {}, {1, {}, false, options.earlier}).status(); !readable.ok())
        throw BadInput(output + ": " + readable.message());
    options.progress = [&](const TuneProgress& step) {
        std::cout << "[" << step.problem + 1 << "/" << cases.size() << "] " << cases[step.problem].text << "  "
                  << step.schedule << "  ";
        if (step.note.empty()) std::cout << step.time_us << " us";
        std::cout << step.note << std::endl;
    };
    std::cout << "device: " << context.device().name << std::endl;
    check_writable(output);  // Before the time is spent.
    const std::string text = require(tune(context, problems, options));
    write_whole_file(output, [&](std::ostream& file) { file << text; });
    std::cout << "wrote " << output << "\n";
    return 0;
}

int run_command(const Request& request, const RunFiles& files) {
    const std::vector<Case> cases = read_cases(request);
    if (cases.size() != 1) throw BadInput("run: " + std::to_string(cases.size()) + " problems given, but it takes one");
    const Signature arrays = require(signature(cases[0].problem));
    Sample sample = read_sample(cases[0].problem, arrays, files);
    const Context context = open_context(request);
    selection_of(context, cases[0], request.options);  // For its refusals.
    Trial trial(context, cases[0].problem, std::move(sample));
    write_npy(files.output, trial.run(trial.create(request.options)), file_shape(cases[0].problem, arrays.output));
    return 0;
}

}  // namespace halops::tools
