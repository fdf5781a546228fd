// The device profiles. Only NVIDIA's cost weights are measured; the others borrow them, and differ in their limits.
#include "runtime/base/text.h"
#include "runtime/opencl/open_device.h"
#include "runtime/selection/profile.h"

namespace halops::detail {
namespace {

struct WeightRow {
    const char *family, *term;
    double microseconds;
};

CostWeights by_family(std::initializer_list<WeightRow> rows) {
    CostWeights weights;
    for (const WeightRow& row : rows) weights[row.family][row.term] = row.microseconds;
    return weights;
}

bool gpu_is_named(const DeviceInfo& device, std::string_view word) {
    return device.is_gpu && lower_case(concat(device.name, " ", device.version)).find(word) != std::string::npos;
}

// What the GPUs have in common.
Profile gpu_profile(const char* name, const char* typical_name) {
    static const CostWeights kMeasured = by_family({
#include "runtime/selection/weights/nvidia.inc"
    });
    Profile profile;
    profile.name = name;
    profile.is_member = [](const DeviceInfo& device) { return device.is_gpu; };
    profile.unit = {32, 4, 2048, 65536, 64 << 10};
    profile.cache_bytes = 2 << 20;
    profile.weights = &kMeasured;

    DeviceInfo& device = profile.typical;
    device.name = typical_name;
    device.profile = name;
    device.is_gpu = device.dedicated_local_memory = device.has_f32_images = device.has_f16_images = true;
    device.compute_units = 24;
    device.max_image_width = device.max_image_height = 16384;
    device.max_buffer_image_pixels = 1 << 27;
    return profile;
}

Profile nvidia() {
    Profile profile = gpu_profile("nvidia", "NVIDIA H100");
    profile.is_member = [](const DeviceInfo& device) { return device.is_gpu && device.vendor_id == kNvidia; };
    profile.unit.local_memory_bytes = 228 << 10;
    profile.cache_bytes = 24 << 20;
    profile.weights_are_its_own = true;
    profile.why_not_textures = [](const DeviceInfo&) { return "buffers measured faster on NVIDIA GPUs"; };

    DeviceInfo& device = profile.typical;
    device.vendor_id = kNvidia;
    device.compute_capability = 90;
    device.compute_units = 132;
    device.max_work_group_size = 1024;
    device.max_work_items = {1024, 1024, 64};
    device.local_memory_bytes = 48 << 10;
    device.max_allocation_bytes = uint64_t{16} << 30;
    device.max_image_width = device.max_image_height = 32768;
    return profile;
}

Profile mali() {
    Profile profile = gpu_profile("mali", "Mali-G52");
    profile.is_member = [](const DeviceInfo& device) {
        return gpu_is_named(device, "mali") || gpu_is_named(device, "immortalis");
    };
    profile.unit = {8, 3, 768, 768 * 32, 32 << 10};
    profile.cache_bytes = 128 << 10;
    profile.local_memory_factor = 4;  // It has none of its own.
    profile.item_registers = 64;
    profile.joins_constants = false;  // Its largest tiles have no registers to spare.
    profile.launches_per_flush = [](const DeviceInfo&) -> size_t { return 24; };
    profile.why_not_textures = [](const DeviceInfo& device) {
        const std::string name = lower_case(device.name) + " ";
        const size_t g71 = name.find("mali-g71");
        const bool is_g71 = g71 != std::string::npos && (name[g71 + 8] < '0' || name[g71 + 8] > '9');
        return is_g71 || name.find("mali-t") != std::string::npos
                   ? "the texture units of Midgard and the Mali-G71 are no help"
                   : nullptr;
    };

    DeviceInfo& device = profile.typical;
    device.vendor_id = 0x13b5;
    device.extensions = "cl_khr_fp16 cl_arm_integer_dot_product_int8";
    device.compute_units = 2;
    device.max_work_group_size = 384;
    device.max_work_items = {384, 384, 384};
    device.dedicated_local_memory = false;
    device.max_allocation_bytes = 1 << 30;
    device.max_image_width = device.max_image_height = 65536;
    device.has_image2d_from_buffer = true;
    device.image_pitch_alignment = 64;
    device.image_base_alignment = 32;
    return profile;
}

// Up to the 630. Qualcomm's driver has the number in its version, as "OpenCL 2.0 Adreno(TM) 540".
bool is_older_adreno(const DeviceInfo& device) {
    const std::string names = lower_case(concat(device.name, " ", device.version));
    const size_t word = names.rfind("adreno"), number = word == std::string::npos ? word : names.find(' ', word);
    const long model = number == std::string::npos ? 0 : std::strtol(&names[number], nullptr, 10);
    return model > 0 && model <= 630;
}

Profile adreno() {
    Profile profile = gpu_profile("adreno", "Adreno 630");
    // Mesa calls them FD630 and so on.
    profile.is_member = [](const DeviceInfo& device) {
        return gpu_is_named(device, "adreno") || (device.is_gpu && device.vendor_id == 0x5143);
    };
    profile.unit = {64, 2, 2048, 96 * 4 * 128, 32 << 10};
    profile.cache_bytes = 128 << 10;
    profile.local_memory_factor = 4;  // It is slower than the texture cache.
    profile.item_registers = 128;     // It has more, but then too few items are resident to hide a read.
    profile.prefers_input_images = true;
    profile.launches_per_flush = [](const DeviceInfo& device) -> size_t { return is_older_adreno(device) ? 16 : 0; };

    DeviceInfo& device = profile.typical;
    device.vendor_id = 0x5143;
    device.extensions = "cl_khr_fp16";
    device.has_f16_denormals = false;
    device.compute_units = 2;
    device.max_work_group_size = 1024;
    device.max_work_items = {1024, 1024, 1024};
    device.max_allocation_bytes = 1 << 29;
    device.has_image2d_from_buffer = true;
    device.image_pitch_alignment = device.image_base_alignment = 64;
    return profile;
}

// It differs from any other GPU only in its flushes, which the small Rogue GPUs want more often.
Profile powervr() {
    Profile profile = gpu_profile("powervr", "PowerVR Rogue GE8320");
    profile.is_member = [](const DeviceInfo& device) { return gpu_is_named(device, "powervr"); };
    profile.launches_per_flush = [](const DeviceInfo& device) -> size_t {
        return gpu_is_named(device, "rogue") || gpu_is_named(device, "powervr g") ? 4 : 16;
    };
    profile.typical.vendor_id = 0x1010;
    profile.typical.extensions = "cl_khr_fp16";
    profile.typical.compute_units = 1;
    return profile;
}

Profile intel() {
    Profile profile = gpu_profile("intel", "Intel Iris Xe (Tiger Lake)");
    profile.is_member = [](const DeviceInfo& device) { return device.is_gpu && device.vendor_id == 0x8086; };
    // A work group runs on a subslice: 16 execution units, each with 7 threads of 4 KB of registers. The driver counts
    // execution units.
    profile.unit = {16, 8, 16 * 7 * 16, 16 * 7 * 1024, 128 << 10, 16};
    profile.cache_bytes = 3840 << 10;
    // It has 128 with 8 items to a thread. Kernels that come closer to that spill under some releases of the compiler.
    profile.item_registers = 112;
    profile.why_not_textures = [](const DeviceInfo&) { return "buffers are the usual choice on Intel GPUs"; };

    DeviceInfo& device = profile.typical;
    device.vendor_id = 0x8086;
    device.extensions = "cl_khr_fp16";
    device.compute_units = 96;
    device.local_memory_bytes = 64 << 10;
    device.has_image2d_from_buffer = true;
    device.image_pitch_alignment = device.image_base_alignment = 4;
    return profile;
}

Profile amd() {
    Profile profile = gpu_profile("amd", "AMD Radeon 780M");
    profile.is_member = [](const DeviceInfo& device) { return device.is_gpu && device.vendor_id == 0x1002; };
    // A work group processor of RDNA 3: 4 SIMDs, each with 16 waves and 128 KB of registers.
    profile.unit = {32, 4, 4 * 16 * 32, 4 * 32768, 128 << 10};
    profile.item_registers = 190;  // It has 256, but its compiler takes up to a third more than a kernel must hold.
    profile.why_not_textures = [](const DeviceInfo&) { return "buffers are the usual choice on AMD GPUs"; };

    DeviceInfo& device = profile.typical;
    device.vendor_id = 0x1002;
    device.extensions = "cl_khr_fp16";
    device.compute_units = 6;
    device.local_memory_bytes = 64 << 10;
    device.has_image2d_from_buffer = true;
    device.image_pitch_alignment = device.image_base_alignment = 256;
    return profile;
}

Profile cpu() {
    Profile profile = gpu_profile("cpu", "A CPU");
    profile.is_member = [](const DeviceInfo& /*device*/) { return true; };
    profile.local_memory_factor = 4;  // It is ordinary memory, and a barrier splits the kernel's loops.
    profile.why_not_textures = [](const DeviceInfo&) { return "a texture is several times slower on a CPU"; };

    DeviceInfo& device = profile.typical;
    device.is_gpu = device.dedicated_local_memory = false;
    device.compute_units = 8;
    device.max_work_group_size = 4096;
    device.max_work_items = {4096, 4096, 4096};
    device.max_image_width = device.max_image_height = 8192;
    return profile;
}

}  // namespace

const std::vector<Profile>& profiles() {
    static const std::vector<Profile> kAll = {
        nvidia(), mali(), adreno(), powervr(), intel(), amd(), gpu_profile("gpu", "A GPU"), cpu()};
    return kAll;
}

}  // namespace halops::detail
