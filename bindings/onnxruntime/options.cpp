#include "bindings/onnxruntime/options.h"

#include <charconv>

namespace halops::provider {
namespace {

size_t number_in(std::string_view text, size_t least, size_t most) {
    size_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() || number < least || number > most)
        throw Error(invalid("'", printable(text), "' is not a whole number from ", least, " to ", most));
    return number;
}

// Whether it is the second of the two words.
bool is_second(std::string_view text, std::string_view first, std::string_view second) {
    if (text != first && text != second)
        throw Error(invalid("'", printable(text), "' is neither ", first, " nor ", second));
    return text == second;
}

// Python passes its own as `True` and `False`.
bool flag_in(std::string_view text) {
    const std::string word = detail::lower_case(text);
    return word != "false" && (word == "true" || is_second(text, "0", "1"));
}

void set_option(ProviderOptions& options, std::string_view name, const std::string& value) {
    ContextOptions& context = options.context;
    SessionOptions& session = options.session;
    if (name == "device") {
        context.device = number_in(value, 0, INT32_MAX);
    } else if (name == "type") {
        session.type = is_second(value, "f32", "f16") ? DataType::f16 : DataType::f32;
    } else if (name == "keep_f32") {
        for (const std::string_view node : detail::split(value, ',')) {
            if (!node.empty()) session.keep_f32.emplace_back(node);
        }
    } else if (name == "precision") {
        session.precision = is_second(value, "exact", "fast") ? Precision::fast : Precision::exact;
    } else if (name == "specialize") {
        session.specialize = flag_in(value);
    } else if (name == "cache") {
        context.cache_folder = value;
        options.uses_user_cache = false;
    } else if (name == "tuning") {
        context.tuning_file = value;
    } else if (name == "low_priority") {
        context.low_priority = flag_in(value);
    } else if (name == "input_storage") {
        session.input_storage = value == "auto"                       ? InputStorage::automatic
                                : is_second(value, "buffer", "image") ? InputStorage::image
                                                                      : InputStorage::buffer;
    } else if (name == "replay") {
        session.replay = flag_in(value);
    } else if (name == "threads") {
        session.threads = static_cast<int>(number_in(value, 0, 256));
    } else if (name == "max_plans") {
        session.max_plans = number_in(value, 1, INT32_MAX);
    } else if (name == "take_small_parts") {
        options.takes_small_parts = flag_in(value);
    } else {
        throw Error(
            invalid("there is none of that name. They are device, type, keep_f32, precision, specialize, cache, "
                    "tuning, low_priority, input_storage, replay, threads, max_plans and take_small_parts"));
    }
}

}  // namespace

ProviderOptions read_options(const OrtSessionOptions* session_options) {
    OrtKeyValuePairs* entries = nullptr;
    Ort::ThrowOnError(Ort::GetApi().GetSessionOptionsConfigEntries(session_options, &entries));
    const std::string prefix = concat("ep.", detail::lower_case(kName), ".");
    ProviderOptions options;
    for (const auto& entry : Ort::KeyValuePairs(entries).GetKeyValuePairs()) {
        if (entry.first.rfind(prefix, 0) != 0) continue;
        const std::string name = entry.first.substr(prefix.size());
        detail::about("the option " + printable(name), [&] { set_option(options, name, entry.second); });
    }
    return options;
}

}  // namespace halops::provider
