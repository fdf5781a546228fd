// The `halops` command line. Exit status: 0 done, 1 wrong result, device failure or no memory, 2 bad input.
#include <CLI/CLI.hpp>
#include <iostream>

#include "harness/failure.h"
#include "tools/bench/bench.h"
#include "tools/commands.h"

namespace halops::tools {
namespace {

void add_device_options(CLI::App* command, Request& request) {
    command->add_option("--cache", request.cache, "A folder for compiled programs, in place of $XDG_CACHE_HOME/halops");
    command->add_flag("--no-cache", request.skips_cache, "Neither read nor keep compiled programs");
    command->add_flag("--verbose", request.verbose, "Log schedule choices and compiles");
    command->add_option("--device", request.device, "Its number in `halops devices`")->check(CLI::Range(0, 999));
}

CLI::App* add_command(CLI::App& app, const std::string& name, const std::string& description, Request& request) {
    CLI::App* command = app.add_subcommand(name, description);
    command->add_option("problem", request.words,
                        "Such as 'depthwise h=56 c=32 kernel=3 pad=same post=relu6', or a .onnx or .tflite model");
    command->add_option("--file", request.files, "A file of problems, one a line")->allow_extra_args(false);
    command->add_option("--list", request.lists, "A built-in list of problems")
        ->allow_extra_args(false)
        ->check(CLI::IsMember(list_names()));
    command->add_option("--tuning", request.tuning, "A file from `halops tune`");
    add_device_options(command, request);
    command->add_option("--schedule", request.options.schedule, "Force a schedule; check and bench also take `all`")
        ->transform([](const std::string& name) { return halops::detail::lower_case(name); });
    command->add_flag("--specialize", request.options.specialize, "Compile each kernel for its exact shape");
    const auto set_storage = [&request](const std::string& word) {
        request.options.storage = word == "auto"     ? WeightStorage::automatic
                                  : word == "buffer" ? WeightStorage::buffer
                                                     : WeightStorage::texture;
    };
    command->add_option_function<std::string>("--storage", set_storage, "Where kernels read their weights")
        ->transform(CLI::IsMember({"auto", "buffer", "texture"}, CLI::ignore_case));
    const auto set_input_storage = [&request](const std::string& word) {
        request.options.input_storage = word == "auto"     ? InputStorage::automatic
                                        : word == "buffer" ? InputStorage::buffer
                                                           : InputStorage::image;
    };
    command->add_option_function<std::string>("--input-storage", set_input_storage, "How kernels read their inputs")
        ->transform(CLI::IsMember({"auto", "buffer", "image"}, CLI::ignore_case));
    const auto set_precision = [&request](const std::string& word) {
        request.options.precision = word == "fast" ? Precision::fast : Precision::exact;
    };
    command->add_option_function<std::string>("--precision", set_precision, "`fast` trades some accuracy for speed")
        ->transform(CLI::IsMember({"exact", "fast"}, CLI::ignore_case));
    command->add_option("--shape", request.shapes, "For a model's dynamic input: [NAME=]1x3x224x224")
        ->allow_extra_args(false);
    const auto set_type = [&request](const std::string& word) {
        request.type = word == "f16" ? DataType::f16 : DataType::f32;
    };
    command->add_option_function<std::string>("--type", set_type, "Of a model's arithmetic")
        ->transform(CLI::IsMember({"f32", "f16"}, CLI::ignore_case));
    command->add_option("--keep-f32", request.keep_f32, "A model's node that stays in f32")->allow_extra_args(false);
    command->add_option("--from", request.cut.inputs, "A value inside a model, to take as an input")
        ->allow_extra_args(false);
    command->add_option("--to", request.cut.outputs, "A value of a model, to give in place of its outputs")
        ->allow_extra_args(false);
    command->add_option("--signature", request.cut.signature, "One of a TensorFlow Lite file's, by name");
    command->add_flag("--no-rewrites", request.skips_rewrites, "Run a model's nodes as they are, one by one");
    return command;
}

void add_input_option(CLI::App* command, Request& request) {
    command->add_option("--input", request.inputs, "A NumPy file; for a model, [NAME=]FILE for each input")
        ->allow_extra_args(false);
}

// A problem may follow `--input FILE`, so the parser gives the option one word. More .npy files after it are its own.
void take_further_files(const CLI::App& command, Request& request, RunFiles& files) {
    const std::map<std::string, std::vector<std::string>*> lists = {
        {"problem", &request.words}, {"--input", &request.inputs}, {"--output", &files.outputs}};
    std::map<std::string, std::vector<std::string>> sorted;
    std::map<std::string, size_t> taken;
    std::string last;
    for (const CLI::Option* option : command.parse_order()) {
        const std::string name = option->get_name();
        if (lists.count(name) == 0 || taken[name] == lists.at(name)->size()) {
            last.clear();
            continue;
        }
        const std::string& word = lists.at(name)->at(taken[name]++);
        if (name != "problem" || last.empty() || !has_extension(word, ".npy")) last = name;
        sorted[last].push_back(word);
    }
    for (const auto& [name, list] : lists) *list = sorted[name];
}

void add_profile_option(CLI::App* command, Request& request) {
    command->add_option("--as", request.profile, "Choose schedules as for this family's typical device")
        ->transform(CLI::IsMember(profile_names(), CLI::ignore_case));
}

int dispatch(int argc, char** argv) {
    CLI::App app("GPU operators: list devices; check, time, explain and run problems and models.", "halops");
    app.require_subcommand(0, 1);
    app.set_version_flag("--version", version());
    Request request;
    request.options.allow_workspace = true;
    request.options.input_storage = InputStorage::automatic;
    CLI::App* devices = app.add_subcommand("devices", "List the OpenCL devices");
    CLI::App* operators = app.add_subcommand("operators", "List the operators, with their types and keys");

    uint32_t seed = 1;
    CLI::App* check = add_command(app, "check", "Compare seeded random data with the CPU reference", request);
    check->add_option("--seed", seed, "Of the random data")->capture_default_str();

    bench::Settings settings;
    CLI::App* bench = add_command(app, "bench", "Check, then time", request);
    bench->add_option("--format", settings.format)
        ->transform(CLI::IsMember({"table", "markdown", "csv", "json"}, CLI::ignore_case));
    bench->add_option("--min-time", settings.seconds, "Seconds per timed run")->capture_default_str();
    bench->add_flag("--profile", settings.profile, "Also time each launch");
    bench->add_flag("--unfused", settings.unfused, "Also time each chain as a launch of its own");
    bench->add_flag("--no-check", settings.skips_check, "Time without checking first");

    ExplainSettings explanation;
    CLI::App* explain = add_command(app, "explain", "Say which schedule is chosen, and why", request);
    explain->add_flag("--source", explanation.show_source, "Also print the kernel");
    explain->add_option("--format", explanation.format)->transform(CLI::IsMember({"text", "json"}, CLI::ignore_case));

    TuneSettings tuning;
    CLI::App* tune = add_command(app, "tune", "Time the applicable schedules, and write a tuning file", request);
    tune->add_option("--seconds", tuning.seconds, "For all the problems")->capture_default_str();
    tune->add_option("--output", tuning.output, "It goes on from what is already there")->required();
    tune->add_flag("--again", tuning.again, "Also time what the file says was tried");

    RunFiles files;
    CLI::App* run = add_command(app, "run", "Run one problem or model on NumPy files", request);
    run->add_option("--weights", files.weights["weights"], "In the order of weights=");
    run->add_option("--bias", files.weights["bias"], "Zero if not given");
    run->add_option("--weight-scales", files.weights["weight_scales"], "For w_q=per_channel");
    run->add_option("--weight-zero-points", files.weights["weight_zero_points"], "For w_zero_points=yes");
    run->add_option("--pointwise-weights", files.weights["pointwise_weights"],
                    "For the second layer of separable and squeeze_excite");
    run->add_option("--pointwise-bias", files.weights["pointwise_bias"], "Zero if not given");
    for (const std::string layer : {"expand", "squeeze", "excite"}) {
        run->add_option("--" + layer + "-weights", files.weights[layer + "_weights"],
                        "For that layer of inverted_residual or expanded_depthwise");
        run->add_option("--" + layer + "-bias", files.weights[layer + "_bias"], "Zero if not given");
    }
    run->add_option("--operand", files.operands, "Once for each post-op that has one")->allow_extra_args(false);
    run->add_option("--output", files.outputs, "A NumPy file; for a model, [NAME=]FILE for each output")
        ->allow_extra_args(false)
        ->required();

    ReportSettings reporting;
    CLI::App* report = app.add_subcommand("report", "Check and time a device, and write a page for a bug report");
    add_device_options(report, request);
    report->add_option("--output", reporting.output, "A Markdown file, in place of standard output");
    report->add_option("--only", reporting.only, "Only the problems that hold this text; or `network`");
    report->add_option("--seconds", reporting.seconds, "For all the tuning")->capture_default_str();
    report->add_option("--timeout", reporting.timeout, "Seconds until a step counts as hung")->capture_default_str();

    for (CLI::App* command : {check, bench, explain, run, report}) add_profile_option(command, request);

    for (CLI::App* command : {check, bench, explain, tune, run}) add_input_option(command, request);

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 2;
    }
    for (const CLI::App* command : app.get_subcommands()) take_further_files(*command, request, files);
    if (*devices) return devices_command();
    if (*operators) return operators_command();
    if (*check) return check_command(request, seed);
    if (*bench) return bench::bench_command(request, settings);
    if (*explain) return explain_command(request, explanation);
    if (*tune) return tune_command(request, tuning);
    if (*report) return report_command(request, reporting);
    if (*run) return run_command(request, files);
    std::cerr << app.help();
    return 2;
}

}  // namespace
}  // namespace halops::tools

int main(int argc, char** argv) {
    try {
        const int status = halops::tools::dispatch(argc, argv);
        if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
        return status;
    } catch (const std::exception& error) {
        return halops::tools::report("halops", error);
    }
}
