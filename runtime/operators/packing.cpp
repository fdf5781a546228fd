#include "runtime/operators/packing.h"

#include "runtime/opencl/images.h"
#include "runtime/operators/memory.h"
#include "runtime/operators/quantization.h"
#include "runtime/operators/selection.h"
#include "runtime/operators/tensors.h"

namespace halops::detail {
namespace {

bool is_empty(const Array& array) {
    return (array.host == nullptr || array.host_bytes == 0) && array.device.memory == nullptr;
}

// A bias packs as the weights of a 1x1 filter with one input channel.
Filter bias_filter(Filter filter) {
    filter.kernel = {1, 1};
    filter.in_per_group = 1;
    return filter;
}

Status check_array(const char* role, const ContextState& context, DataType type, const Filter& filter,
                   const Array& array) {
    const TensorDesc desc{type, Layout::nhwc, {1, 1, 1, filter.out_channels() * filter.packed_rows()}, {{}, 1}};
    if (is_empty(array)) return invalid(role, ": none given, but the description needs ", desc.shape.c, " values");
    if (array.type.value_or(type) != type)
        return invalid(role, ": ", to_string(*array.type), " given, but ", to_string(type), " is needed");
    if (array.host == nullptr) return place(role, desc, array.device, context.context.get(), Access::read).status();
    if (array.host_bytes == desc.bytes()) return {};
    return invalid(role, ": ", array.host_bytes, " bytes given, but ", desc.shape.c, " values of ", to_string(type),
                   " take ", desc.bytes());
}

// The caller's array, as (output channel, input channel, tap).
std::vector<Axis> source_axes(const Filter& filter) {
    const int64_t o = filter.out_channels();
    const int64_t i = filter.in_per_group;
    const int64_t taps = filter.taps();
    if (filter.order == WeightOrder::oihw) return {{o, i * taps}, {i, taps}, {taps, 1}};
    if (filter.order == WeightOrder::ohwi) return {{o, taps * i}, {i, 1}, {taps, i}};
    return {{o, 1}, {i, o}, {taps, i * o}};
}

// Once a flush has overlapped another thread's use of the queue, NVIDIA's driver takes about 3 us more for every later
// launch. Other drivers get no lock, as a flush may wait for events there, or call the app back.
std::unique_lock<std::mutex> take_turn(ContextState& context) {
    return context.device.vendor_id == kNvidia ? std::unique_lock(context.packing) : std::unique_lock<std::mutex>();
}

class Packer {
public:
    Packer(ContextState& context, cl_command_queue queue, std::vector<cl_event> wait_for)
        : context_(context), queue_(queue), wait_for_(std::move(wait_for)) {}

    // `pitch` counts elements.
    Result<Owned<cl_mem>> pack(const Filter& filter, DataType type, const Array& array, int64_t pitch) {
        const size_t bytes = pitch * filter.packed_rows() * (is_8_bit(type) ? 2 : size_of(type));
        HALOPS_TRY(check_fits_device("weights", bytes, context_.device));
        if (is_empty(array)) return upload(std::vector<char>(bytes));

        Bindings bindings;
        bindings.arrays["input"] = {Slot::input, source_axes(filter)};
        bindings.arrays["output"] = {Slot::output, {{filter.packed_columns(), 1}, {filter.packed_rows(), pitch}}};
        bindings.scalars["out_per_group"] = static_cast<double>(filter.out_per_group);
        bindings.scalars["flip"] = type == DataType::s8 ? 128 : 0;
        bindings.scalars["zero_point"] = filter.quantization.zero_point + bindings.scalars["flip"];
        HALOPS_LET(variant, find_variant(type));
        HALOPS_LET(launch, Launch::create(context_, *variant, bindings, {"pack_weights"}));
        HALOPS_LET(packed, HALOPS_MAKE(clCreateBuffer, context_.context.get(), CL_MEM_READ_WRITE, bytes, nullptr));
        HALOPS_LET(copy, array.host != nullptr ? upload(array) : Owned<cl_mem>());

        Tensors tensors;
        tensors[Slot::input] = copy ? copy.get() : array.device;
        tensors[Slot::output] = packed.get();
        cl_event done = nullptr;
        const auto turn = take_turn(context_);
        HALOPS_TRY(launch->enqueue(queue_, tensors, wait_for_, &done));
        follow(done);
        return packed;
    }

    Result<Image> to_image(cl_mem matrix, const StorageChoice& texture) {
        HALOPS_LET(image, make_image(context_.context.get(), texture.image, texture.shares_buffer ? matrix : nullptr));
        if (texture.shares_buffer) return image;
        const std::array<size_t, 3> origin = {};
        const std::array<size_t, 3> region = {static_cast<size_t>(texture.image.width),
                                              static_cast<size_t>(texture.image.height), 1};
        cl_event done = nullptr;
        const auto turn = take_turn(context_);
        HALOPS_CL(clEnqueueCopyBufferToImage, queue_, matrix, image.get(), 0, origin.data(), region.data(), 1,
                  wait_for_.data(), &done);
        follow(done);
        return image;
    }

    // Copies before it returns, so the caller may free the original.
    Result<Owned<cl_mem>> upload(const Array& array) const {
        return HALOPS_MAKE(clCreateBuffer, context_.context.get(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                           array.host_bytes, const_cast<void*>(array.host));
    }

    // Completes after everything enqueued so far.
    const Owned<cl_event>& last_event() const { return last_event_; }

private:
    Result<const Variant*> find_variant(DataType type) const {
        for (const Variant& variant : context_.variants) {
            if (std::string_view(variant.generator) == "pack_weights" && size_of(variant.type) == size_of(type))
                return &variant;
        }
        return unsupported("this build cannot pack ", to_string(type), " weights");
    }

    void follow(cl_event event) {
        last_event_ = own(event);
        wait_for_ = {event};
    }

    ContextState& context_;
    cl_command_queue queue_;
    std::vector<cl_event> wait_for_;
    Owned<cl_event> last_event_;
};

Result<PackedFilter> pack_filter(Packer& packer, const DeviceInfo& device, const Job& job, WeightStorage storage,
                                 const Weights& weights, const WeightPlace& place) {
    const bool as_texture = storage == WeightStorage::texture;
    const StorageChoice texture = choose_storage(job, device);
    const int64_t columns = job.filter.packed_columns();
    HALOPS_LET(matrix, packer.pack(job.filter, weight_type(job), weights.*place.weights,
                                   as_texture ? 4 * texture.image.row_pitch : columns));
    HALOPS_LET(read_from, as_texture ? packer.to_image(matrix.get(), texture) : matrix);
    HALOPS_LET(bias, packer.pack(bias_filter(job.filter), bias_type(job), weights.*place.bias, columns));
    PackedFilter packed{read_from, bias, texture.shares_buffer ? matrix : nullptr, nullptr};
    if (is_8_bit(job.input.type)) {
        HALOPS_LET(table, requantization_table(job, weights.weight_scales));
        HALOPS_LET(uploaded, packer.upload(table));
        packed.requantization = uploaded;
    }
    return packed;
}

constexpr std::array<WeightPlace, 2> kPlaces = {
    {{"weights", "bias", &Weights::weights, &Weights::bias},
     {"pointwise_weights", "pointwise_bias", &Weights::pointwise_weights, &Weights::pointwise_bias}}};

}  // namespace

std::vector<std::pair<const Job*, WeightPlace>> weight_sets(const Job& job) {
    if (!job.has_weights()) return {};
    if (job.stages.empty()) return {{&job, kPlaces[0]}};
    return {{&job.stages.front(), kPlaces[0]}, {&job.stages.back(), kPlaces[1]}};
}

Status check_weights(const ContextState& context, const Job& job, const Weights& weights) {
    const auto sets = weight_sets(job);
    for (size_t i = sets.size(); i < kPlaces.size(); ++i) {
        if (!is_empty(weights.*kPlaces[i].weights) || !is_empty(weights.*kPlaces[i].bias))
            return invalid(kPlaces[i].weights_name, ": given, but ", generator_of(job.family), " has none");
    }
    if (!job.filter.per_channel && !is_empty(weights.weight_scales))
        return invalid("weight scales: given, but the weights are not per-channel");
    if (job.filter.per_channel) HALOPS_TRY(requantization_table(job, weights.weight_scales).status());
    for (const auto& [stage, place] : sets) {
        const Filter& filter = stage->filter;
        HALOPS_TRY(check_array(place.weights_name, context, weight_type(*stage), filter, weights.*place.weights));
        if (filter.has_bias) {
            HALOPS_TRY(
                check_array(place.bias_name, context, bias_type(*stage), bias_filter(filter), weights.*place.bias));
        } else if (!is_empty(weights.*place.bias)) {
            return invalid(place.bias_name, ": given, but the description says there is none");
        }
    }
    return {};
}

Result<Packed> pack(ContextState& context, cl_command_queue queue, const Job& job,
                    const std::array<WeightStorage, 2>& storage, const Weights& weights) {
    Packer packer(context, queue, weights.wait_for);
    Packed packed;
    const auto sets = weight_sets(job);
    for (size_t i = 0; i < sets.size(); ++i) {
        HALOPS_LET(filter, pack_filter(packer, context.device, *sets[i].first, storage[i], weights, sets[i].second));
        packed.filters[i] = filter;
    }
    const auto turn = take_turn(context);
    HALOPS_CL(clFlush, queue);  // Runs on other queues will wait for this one.
    packed.ready = packer.last_event();
    if (weights.done != nullptr) {
        HALOPS_CL(clRetainEvent, packed.ready.get());
        *weights.done = packed.ready.get();
    }
    return packed;
}

}  // namespace halops::detail
