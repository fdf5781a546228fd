#include "runtime/program/executable.h"

#include "runtime/opencl/images.h"

namespace halops::detail {
namespace {

// Gives the caller its events only once the whole run is enqueued.
Status hand_over(const std::vector<Owned<cl_event>>& launches, const RunEvents& events) {
    std::vector<cl_event> all;
    if (events.each_launch != nullptr) {
        for (const Owned<cl_event>& event : launches) all.push_back(event.get());
        events.each_launch->reserve(events.each_launch->size() + all.size());
    }
    if (events.done != nullptr) all.push_back(launches.back().get());
    for (size_t i = 0; i < all.size(); ++i) {
        Status retained = check(clRetainEvent(all[i]), "clRetainEvent");
        if (retained.ok()) continue;
        while (i > 0) clReleaseEvent(all[--i]);
        return retained;
    }
    if (events.done != nullptr) *events.done = all.back();
    if (events.each_launch != nullptr)
        events.each_launch->insert(events.each_launch->end(), all.data(), all.data() + launches.size());
    return {};
}

}  // namespace

Result<std::shared_ptr<Executable>> Executable::compile(std::shared_ptr<OpenDevice> device, Program program,
                                                        Rejections& rejections) {
    auto executable = std::make_shared<Executable>();
    for (const auto& [launches, kernels] :
         {std::pair{&program.launches, &executable->kernels_}, std::pair{&program.packing, &executable->packing_}}) {
        for (const Launch& launch : *launches) {
            auto kernel = Kernel::compile(*device, launch);
            if (kernel.status().code() == StatusCode::unsupported) {
                rejections[launch.variant] = kernel.status().message();
                return std::shared_ptr<Executable>();
            }
            HALOPS_TRY(kernel.status());
            kernels->push_back(*kernel);
        }
    }

    executable->device_ = std::move(device);
    executable->reads_images_ = program.reads_images();
    executable->program_ = std::move(program);
    return executable;
}

Status Executable::set_constants(cl_command_queue queue, PackingJob job, cl_event* done) {
    const Waits waits = job.waits;
    HALOPS_LET(packed, pack_constants(*device_, queue, program_, packing_, std::move(job)));
    auto constants = std::make_shared<const Constants>(std::move(packed));
    if (done != nullptr && constants->ready) {
        HALOPS_CL(clRetainEvent, constants->ready.get());
        *done = constants->ready.get();
    } else if (done != nullptr) {
        HALOPS_CL(clEnqueueMarkerWithWaitList, queue, waits.count, waits.events, done);
    }
    const std::lock_guard lock(mutex_);
    is_packed_ = !constants->ready;
    constants_.swap(constants);
    return {};
}

std::shared_ptr<const Constants> Executable::constants() {
    const std::lock_guard lock(mutex_);
    return constants_;
}

void Executable::release_views() {
    const std::lock_guard lock(mutex_);
    views_ = {};
}

// Waiting on an event slows a launch, so the packing's is forgotten once it has completed.
Result<Executable::Arguments> Executable::arguments_for(const RunMemory& memory) {
    const std::lock_guard lock(mutex_);
    if (!is_packed_) {
        cl_int state = CL_QUEUED;
        HALOPS_TRY(HALOPS_QUERY(clGetEventInfo, constants_->ready.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, state));
        if (state < 0) return check(state, "packing the weights");
        is_packed_ = state == CL_COMPLETE;
    }
    Arguments arguments{memory, nullptr, constants_, is_packed_ ? nullptr : constants_->ready.get()};
    if (!reads_images_) return arguments;

    const auto serves = [&](const auto& views) { return views && views->serves(memory); };
    if (!serves(views_[0])) {
        if (!serves(views_[1])) {
            HALOPS_LET(made, ImageViews::make(*device_, program_, memory));
            views_[1] = made;
        }
        std::swap(views_[0], views_[1]);
    }
    arguments.views = views_[0];
    arguments.memory.workspace = arguments.views->workspace();
    return arguments;
}

template <class Take>
Status Executable::submit(size_t launch, const Arguments& arguments, const Take& take) const {
    cl_mem image = arguments.views ? arguments.views->image(launch) : nullptr;
    const auto locate = [&](size_t index) -> Address {
        const ProgramBuffer& value = program_.buffers[index];
        if (value.kind == ProgramBuffer::Kind::bound) return arguments.memory.bound[value.position];
        if (value.kind != ProgramBuffer::Kind::scratch) return {arguments.constants->memory[index].get()};
        if (image != nullptr) return {arguments.views->sub_buffer(index)};
        const Address& part = arguments.memory.workspace[value.position / program_.part_bytes];
        return {part.memory, part.offset_bytes + value.position % program_.part_bytes};
    };
    return kernels_[launch]->submit(locate, image, take);
}

Result<std::shared_ptr<const void>> Executable::record(CommandBuffer& commands, const RunMemory& memory) {
    HALOPS_LET(arguments, arguments_for(memory));
    for (size_t i = 0; i < kernels_.size(); ++i)
        HALOPS_TRY(submit(i, arguments, [&](const NDRange& launch) { return commands.add(launch); }));
    HALOPS_TRY(commands.finish());
    return std::shared_ptr<const void>(std::make_shared<Arguments>(std::move(arguments)));
}

Status Executable::enqueue(cl_command_queue queue, const RunMemory& memory, const RunEvents& events) {
    HALOPS_LET(arguments, arguments_for(memory));
    Waits waits = events.wait_for;
    std::vector<cl_event> with_packing;
    if (arguments.packing != nullptr && events.wait_for.empty()) {
        waits = arguments.packing;
    } else if (arguments.packing != nullptr) {
        with_packing = events.wait_for;
        with_packing.push_back(arguments.packing);
        waits = with_packing;
    }

    if (kernels_.empty()) {
        if (events.done != nullptr)
            HALOPS_CL(clEnqueueMarkerWithWaitList, queue, waits.count, waits.events, events.done);
        return {};
    }

    // A flush is only a hint to start early. If it fails, so does the wait that the caller must make anyway.
    const auto enqueue_one = [&, &arguments = arguments](size_t i, cl_event* done) -> Status {
        HALOPS_TRY(
            submit(i, arguments, [&](const NDRange& launch) { return enqueue_launch(queue, launch, waits, done); }));
        if (cl_mem image = arguments.views ? arguments.views->image(i) : nullptr)
            hold_for_queued_launches(device_->info(), queue, image);
        const size_t period = program_.launches_per_flush;
        if (period != 0 && ((i + 1) % period == 0 || i + 1 == kernels_.size())) clFlush(queue);
        return {};
    };

    // An event slows a launch, and an in-order queue needs none between them.
    cl_command_queue_properties properties = 0;
    if (kernels_.size() > 1) HALOPS_TRY(HALOPS_QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, properties));
    if (events.each_launch == nullptr) {
        const bool chains = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
        cl_event link = nullptr;
        for (size_t i = 0; i < kernels_.size(); ++i) {
            cl_event next = nullptr;
            Status enqueued = enqueue_one(i, i + 1 == kernels_.size() ? events.done : chains ? &next : nullptr);
            if (link != nullptr) clReleaseEvent(link);
            if (!enqueued.ok()) return enqueued;
            link = next;
            waits = chains ? Waits(link) : Waits();
        }
        return {};
    }

    std::vector<Owned<cl_event>> launched;
    cl_event previous = nullptr;
    for (size_t i = 0; i < kernels_.size(); ++i) {
        cl_event done = nullptr;
        HALOPS_TRY(enqueue_one(i, &done));
        previous = launched.emplace_back(own(done)).get();
        waits = previous;
    }
    return hand_over(launched, events);
}

}  // namespace halops::detail
