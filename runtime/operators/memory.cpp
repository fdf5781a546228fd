#include "runtime/operators/memory.h"

#include <algorithm>
#include <numeric>

#include "runtime/opencl/handles.h"
#include "runtime/operators/tensors.h"

namespace halops::detail {
namespace {

// Two views meet if some choice of `count * stride` per term, with 0 <= count <= most, sums to their distance.
struct Term {
    int64_t stride;
    int64_t most;
};

// Terms come largest stride first. Views of one parent leave a count or two to try at each.
bool reaches(const std::vector<Term>& terms, size_t first, int64_t distance) {
    if (first == terms.size()) return distance == 0;
    int64_t rest = 0;
    int64_t step = terms[first].stride;
    for (size_t i = first + 1; i < terms.size(); ++i) {
        rest += terms[i].stride * terms[i].most;
        step = std::gcd(step, terms[i].stride);
    }
    if (distance < 0 || distance % step != 0) return false;
    const auto [stride, most] = terms[first];
    const int64_t last = std::min(most, distance / stride);
    for (int64_t count = divide_up(std::max<int64_t>(distance - rest, 0), stride); count <= last; ++count) {
        if (reaches(terms, first + 1, distance - count * stride)) return true;
    }
    return false;
}

int64_t last_element(const Placement& tensor) {
    return tensor.first_element + static_cast<int64_t>(tensor.desc->bytes() / size_of(tensor.desc->type)) - 1;
}

}  // namespace

Result<BufferInfo> inspect(std::string_view role, cl_mem memory, cl_context context) {
    if (memory == nullptr) return invalid(role, ": its cl_mem is null");
    const auto get = [&](cl_mem_info property, auto& value) {
        return check(query(clGetMemObjectInfo, memory, property, value), "clGetMemObjectInfo");
    };
    cl_context owner = nullptr;
    cl_mem_object_type kind = 0;
    HALOPS_TRY(get(CL_MEM_CONTEXT, owner));
    HALOPS_TRY(get(CL_MEM_TYPE, kind));
    if (owner != context) return invalid(role, ": its cl_mem belongs to another OpenCL context");
    if (kind != CL_MEM_OBJECT_BUFFER) return invalid(role, ": its cl_mem is an image, not a buffer");

    BufferInfo buffer;
    HALOPS_TRY(get(CL_MEM_FLAGS, buffer.flags));
    HALOPS_TRY(get(CL_MEM_SIZE, buffer.bytes));
    HALOPS_TRY(get(CL_MEM_ASSOCIATED_MEMOBJECT, buffer.allocation));
    if (buffer.allocation != nullptr) HALOPS_TRY(get(CL_MEM_OFFSET, buffer.origin));
    if (buffer.allocation == nullptr) buffer.allocation = memory;
    if ((buffer.flags & CL_MEM_USE_HOST_PTR) != 0) HALOPS_TRY(get(CL_MEM_HOST_PTR, buffer.host_address));
    return buffer;
}

Result<Placement> place(std::string_view role, const TensorDesc& desc, const Tensor& tensor, cl_context context,
                        Access access) {
    HALOPS_LET(buffer, inspect(role, tensor.memory, context));
    if ((buffer.flags & (access == Access::read ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY)) != 0) {
        return invalid(role, ": its cl_mem is ", access == Access::read ? "CL_MEM_WRITE_ONLY" : "CL_MEM_READ_ONLY");
    }
    const size_t element = size_of(desc.type);
    const size_t bytes = desc.bytes();
    if (bytes > buffer.bytes || tensor.offset > (buffer.bytes - bytes) / element) {
        return invalid(role, ": ", bytes, " bytes at element offset ", tensor.offset, " do not fit its buffer of ",
                       buffer.bytes, " bytes");
    }
    const auto start = static_cast<int64_t>(tensor.offset * element);
    if (const int64_t end = start + static_cast<int64_t>(bytes); end >= kByteLimit)
        return check_size(concat(role, " with its offset"), end);

    const size_t alignment = std::max<size_t>(element, desc.view.alignment_bytes);
    if (start % alignment != 0) {
        return invalid(role, ": its offset, ", start, " bytes, is not a multiple of its view's alignment, ", alignment,
                       "; set alignment_bytes to 1 to allow any offset");
    }
    if (buffer.host_address % alignment != 0) {
        return invalid(role, ": its CL_MEM_USE_HOST_PTR memory is not aligned to ", alignment,
                       " bytes, as its view promised");
    }
    return Placement{&desc, buffer.allocation, static_cast<int64_t>(buffer.origin / element + tensor.offset)};
}

bool are_identical(const Placement& a, const Placement& b) {
    if (a.allocation != b.allocation || a.first_element != b.first_element || a.desc->shape != b.desc->shape)
        return false;
    const std::vector<Axis> ours = axes(*a.desc);
    const std::vector<Axis> theirs = axes(*b.desc);
    return std::equal(ours.begin(), ours.end(), theirs.begin(),
                      [](const Axis& x, const Axis& y) { return x.stride == y.stride; });
}

// Walking `b` backwards from its last element makes every stride count the same way.
bool share_an_element(const Placement& a, const Placement& b) {
    if (a.allocation != b.allocation || last_element(a) < b.first_element || last_element(b) < a.first_element)
        return false;
    std::map<int64_t, int64_t, std::greater<>> steps;
    for (const TensorDesc* desc : {a.desc, b.desc}) {
        for (const Axis& axis : axes(*desc)) {
            if (axis.extent > 1) steps[axis.stride] += axis.extent - 1;
        }
    }
    std::vector<Term> terms;
    terms.reserve(steps.size());
    for (const auto& [stride, most] : steps) terms.push_back({stride, most});
    return reaches(terms, 0, last_element(b) - a.first_element);
}

}  // namespace halops::detail
