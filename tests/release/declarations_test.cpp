// The released declarations: enumerators' values, constants, and the exact type of each function and field.
#include <type_traits>

#include "halops/buffer.h"
#include "halops/context.h"
#include "halops/convolution.h"
#include "halops/device.h"
#include "halops/fully_connected.h"
#include "halops/image.h"
#include "halops/opencl.h"
#include "halops/operator.h"
#include "halops/post_op.h"
#include "halops/post_ops_operator.h"
#include "halops/problem.h"
#include "halops/separable.h"
#include "halops/status.h"
#include "halops/tensor.h"
#include "halops/tuning.h"
#include "halops/variant.h"
#include "halops/version.h"
#include "support.h"

#if HALOPS_VERSION_MAJOR != 1 || !defined(HALOPS_API) || CL_TARGET_OPENCL_VERSION != 120
#error "A released macro has changed."
#endif

namespace halops::release {
namespace {

using std::optional;
using std::string;
using std::vector;
using Kind = PostOp::Kind;
using Shape = Operand::Shape;
using Queue = cl_command_queue;

template <class Enum>
constexpr bool counts_up(std::initializer_list<Enum> enumerators) {
    int next = 0;
    for (const Enum enumerator : enumerators) {
        if (static_cast<int>(enumerator) != next++) return false;
    }
    return true;
}

static_assert(counts_up({StatusCode::ok, StatusCode::invalid_argument, StatusCode::unsupported, StatusCode::no_device,
                         StatusCode::opencl_failure}));
static_assert(counts_up({DataType::f32, DataType::f16, DataType::u8, DataType::s8, DataType::u16, DataType::s16,
                         DataType::u32, DataType::s32, DataType::u64, DataType::s64, DataType::f64}));
static_assert(counts_up({Layout::nhwc, Layout::nchw}));
static_assert(counts_up({LogLevel::debug, LogLevel::info, LogLevel::warning}));
static_assert(counts_up({WeightStorage::automatic, WeightStorage::buffer, WeightStorage::texture}));
static_assert(counts_up({Rounding::floor, Rounding::ceil}));
static_assert(counts_up({WeightOrder::oihw, WeightOrder::ohwi, WeightOrder::hwio}));
static_assert(counts_up({MatrixOrder::ko, MatrixOrder::ok}));
static_assert(counts_up({Shape::full, Shape::channel, Shape::scalar, Shape::given}));
static_assert(counts_up({Kind::identity,   Kind::relu,     Kind::relu6,  Kind::clamp, Kind::leaky_relu,
                         Kind::linear,     Kind::abs,      Kind::square, Kind::sqrt,  Kind::sigmoid,
                         Kind::tanh,       Kind::softplus, Kind::elu,    Kind::swish, Kind::gelu,
                         Kind::hard_swish, Kind::add,      Kind::mul,    Kind::prelu, Kind::prelu_slope}));
static_assert(kMaxPostOps == 4 && kMaxOperands == 2);

template <size_t index, class Desc>
constexpr bool is_alternative = std::is_same_v<std::variant_alternative_t<index, Problem>, Desc>;
static_assert(is_alternative<0, DepthwiseConv2dDesc> && is_alternative<1, Conv2dDesc> &&
              is_alternative<2, ConvertFullyConnectedWeightsDesc> && is_alternative<3, PostOpsDesc> &&
              is_alternative<4, SeparableConv2dDesc>);
static_assert(std::is_same_v<Image, std::shared_ptr<std::remove_pointer_t<cl_mem>>>);

template <class Base, class... Derived>
constexpr bool are_copyable_as = ((std::is_convertible_v<Derived*, Base*> && std::is_copy_assignable_v<Derived>)&&...);
static_assert(
    are_copyable_as<Operator, DepthwiseConv2d, Conv2d, SeparableConv2d, PostOps, ConvertFullyConnectedWeights>);
static_assert(are_copyable_as<ConvolutionDesc, DepthwiseConv2dDesc, Conv2dDesc, SeparableConv2dDesc>);
static_assert(std::is_copy_assignable_v<Context> && std::is_copy_assignable_v<Buffer>);

template <class T, class Class>
using Field = T Class::*;

// A call compiles only if every field has exactly the type T.
template <class T, class... Classes>
constexpr bool are(Field<T, Classes>... /*fields*/) {
    return true;
}

static_assert(are<int64_t>(&Dims::n, &Dims::h, &Dims::w, &Dims::c, &View::alignment_bytes, &DeviceInfo::max_image_width,
                           &DeviceInfo::max_image_height, &DeviceInfo::image_pitch_alignment,
                           &DeviceInfo::image_base_alignment, &ImageDesc::width, &ImageDesc::height,
                           &ImageDesc::row_pitch, &Size2d::h, &Size2d::w, &Padding::top, &Padding::bottom,
                           &Padding::left, &Padding::right, &DepthwiseConv2dDesc::multiplier, &Conv2dDesc::out_channels,
                           &Conv2dDesc::groups, &SeparableConv2dDesc::out_channels, &SeparableConv2dDesc::multiplier,
                           &MatrixView::row_stride, &MatrixView::alignment_bytes,
                           &ConvertFullyConnectedWeightsDesc::channels, &ConvertFullyConnectedWeightsDesc::height,
                           &ConvertFullyConnectedWeightsDesc::width, &ConvertFullyConnectedWeightsDesc::outputs,
                           &WeightSignature::outputs));
static_assert(are<Dims>(&View::strides, &TensorDesc::shape, &Operand::extents));
static_assert(are<float>(&Quantization::scale));
static_assert(are<int32_t>(&Quantization::zero_point));
static_assert(are<DataType>(&TensorDesc::type, &ImageDesc::type, &ConvertFullyConnectedWeightsDesc::type,
                            &WeightSignature::type, &Variant::type));
static_assert(are<Layout>(&TensorDesc::layout, &ConvertFullyConnectedWeightsDesc::trained, &Variant::layout));
static_assert(are<View>(&TensorDesc::view, &Operand::view, &ConvolutionDesc::output_view, &PostOpsDesc::output_view));
static_assert(are<Quantization>(&TensorDesc::quantization, &ConvolutionDesc::weight_quantization,
                                &ConvolutionDesc::output_quantization));
static_assert(are<cl_mem>(&Tensor::memory));
static_assert(are<size_t>(&Tensor::offset, &DeviceInfo::max_work_group_size, &Array::host_bytes,
                          &TuneProgress::problem));
static_assert(are<cl_device_id>(&DeviceInfo::id));
static_assert(are<string>(&DeviceInfo::name, &DeviceInfo::platform, &DeviceInfo::driver, &DeviceInfo::version,
                          &ContextOptions::tuning_file, &ContextOptions::tuning_text, &ContextOptions::cache_folder,
                          &StorageChoice::reason, &Options::schedule, &Candidate::schedule, &Candidate::verdict,
                          &Selection::schedule, &Selection::kernel_name, &Selection::storage_reason,
                          &WeightSignature::name, &TuneProgress::schedule, &TuneProgress::note, &TuneOptions::earlier));
static_assert(are<uint32_t>(&DeviceInfo::vendor_id));
static_assert(are<bool>(&DeviceInfo::is_gpu, &DeviceInfo::dedicated_local_memory, &DeviceInfo::has_f32_images,
                        &DeviceInfo::has_f16_images, &DeviceInfo::has_image2d_from_buffer,
                        &StorageChoice::texture_is_possible, &StorageChoice::shares_buffer, &Options::specialize,
                        &Candidate::applicable, &Padding::is_same, &ConvolutionDesc::has_bias,
                        &ConvolutionDesc::per_channel_weights, &TuneOptions::specialize, &Tile::local,
                        &Tile::row_by_row, &Tile::aligned_input, &Tile::aligned_output, &Tile::compensated));
static_assert(are<int>(&DeviceInfo::compute_units, &Tile::kernel, &Tile::stride, &Tile::channels, &Tile::columns,
                       &Tile::rows, &Tile::threads, &Tile::pixel_threads, &Tile::slices, &Tile::depth,
                       &Tile::patch_columns, &Tile::patch_rows));
static_assert(are<std::array<size_t, 3>>(&DeviceInfo::max_work_items));
static_assert(are<uint64_t>(&DeviceInfo::local_memory_bytes, &DeviceInfo::max_allocation_bytes));
static_assert(are<optional<size_t>>(&ContextOptions::device));
static_assert(are<std::function<void(LogLevel, const string&)>>(&ContextOptions::log));
static_assert(are<optional<vector<uint8_t>>>(&ContextOptions::cache_bytes));
static_assert(are<vector<Variant>>(&ContextOptions::variants));
static_assert(are<WeightStorage>(&StorageChoice::storage, &Options::storage, &Candidate::storage, &Selection::storage,
                                 &TuneOptions::storage, &Variant::storage));
static_assert(are<ImageDesc>(&StorageChoice::image));
static_assert(are<double>(&Candidate::relative_cost, &TuneProgress::time_us, &TuneOptions::seconds));
static_assert(are<vector<Candidate>>(&Selection::candidates));
static_assert(are<const void*>(&Array::host));
static_assert(are<Tensor>(&Array::device, &RunArgs::input, &RunArgs::output, &RunArgs::workspace));
static_assert(are<optional<DataType>>(&Array::type, &Operand::type));
static_assert(are<Array>(&Weights::weights, &Weights::bias, &Weights::pointwise_weights, &Weights::pointwise_bias,
                         &Weights::weight_scales));
static_assert(are<vector<cl_event>>(&Weights::wait_for, &RunArgs::wait_for));
static_assert(are<cl_event*>(&Weights::done, &RunArgs::done));
static_assert(are<vector<Tensor>>(&RunArgs::operands));
static_assert(are<Shape>(&Operand::shape));
static_assert(are<optional<Layout>>(&Operand::layout));
static_assert(are<TensorDesc>(&ConvolutionDesc::input, &PostOpsDesc::input, &Signature::input, &Signature::output));
static_assert(are<Size2d>(&ConvolutionDesc::kernel, &ConvolutionDesc::stride, &ConvolutionDesc::dilation));
static_assert(are<Padding>(&ConvolutionDesc::padding));
static_assert(are<Rounding>(&ConvolutionDesc::rounding));
static_assert(are<WeightOrder>(&ConvolutionDesc::weight_order));
static_assert(are<vector<PostOp>>(&ConvolutionDesc::post_ops, &SeparableConv2dDesc::mid_ops, &PostOpsDesc::post_ops));
static_assert(are<MatrixOrder>(&ConvertFullyConnectedWeightsDesc::order));
static_assert(are<MatrixView>(&ConvertFullyConnectedWeightsDesc::input_view,
                              &ConvertFullyConnectedWeightsDesc::output_view));
static_assert(are<vector<int64_t>>(&WeightSignature::shape));
static_assert(are<vector<TensorDesc>>(&Signature::operands));
static_assert(are<vector<WeightSignature>>(&Signature::weights));
static_assert(are<std::function<void(const TuneProgress&)>>(&TuneOptions::progress));
static_assert(are<const char*>(&Variant::generator, &Variant::schedule));
static_assert(are<Tile>(&Variant::tile));
static_assert(are<Array Weights::*>(&WeightSignature::place));
static_assert(are<int (*)(void**)>(&Variant::call));
static_assert(are<const halide_filter_metadata_t* (*)()>(&Variant::metadata));

// A call compiles only if every name has an overload of exactly the type T, and links only if that is exported.
template <class T>
void has(std::initializer_list<T> functions) {
    for (const T function : functions) EXPECT_TRUE(function != nullptr);
}

template <class Layer, class Desc, class... Parameters>
void has_operator() {
    has<Status (*)(const Desc&)>({&Layer::validate});
    has<Result<TensorDesc> (*)(const Desc&)>({&Layer::output_desc});
    has<Result<Layer> (*)(const Context&, Parameters..., const Options&)>({&Layer::create});
}

TEST(Declarations, OfFreeFunctions) {
    has<const char* (*)()>({&version});
    has<size_t (*)(DataType)>({&size_of});
    has<Result<vector<DeviceInfo>> (*)()>({&list_devices});
    has<size_t (*)(const vector<DeviceInfo>&)>({&default_device});
    has<Result<Image> (*)(const Context&, cl_mem, const ImageDesc&)>({&create_image2d_from_buffer});
    has<Result<StorageChoice> (*)(const Problem&, const DeviceInfo&)>({&choose_weight_storage});
    has<TensorDesc (*)(const Operand&, const TensorDesc&)>({&operand_desc});
    has<Result<Problem> (*)(std::string_view)>({&parse_problem});
    has<string (*)(const Problem&)>({&to_string});
    has<string (*)(DataType)>({&to_string});
    has<Result<Signature> (*)(const Problem&)>({&signature});
    has<Result<Selection> (*)(const Context&, const Problem&, const Options&)>({&explain});
    has<Result<Operator> (*)(const Context&, Queue, const Problem&, const Weights&, const Options&)>(
        {&create_operator});
    has<Result<string> (*)(const Context&, const vector<Problem>&, const TuneOptions&)>({&tune});
    has<vector<Variant> (*)()>({&builtin_variants});
}

TEST(Declarations, OfValues) {
    has<bool (Status::*)() const>({&Status::ok});
    has<StatusCode (Status::*)() const>({&Status::code});
    has<const string& (Status::*)() const>({&Status::message});
    using Number = Result<int>;
    has<bool (Number::*)() const>({&Number::ok});
    has<const Status& (Number::*)() const>({&Number::status});
has<int& (Number::*)() &>({&Number::operator*});
has<const int& (Number::*)() const&>({&Number::operator*});
has<int (Number::*)() &&>({&Number::operator*});
has<int* (Number::*)()>({&Number::operator->});
has<const int* (Number::*)() const>({&Number::operator->});
has<bool (Dims::*)(const Dims&) const>({&Dims::operator==, &Dims::operator!=});
has<TensorDesc (*)(DataType, int64_t, int64_t, int64_t, int64_t)>({&TensorDesc::nhwc, &TensorDesc::nchw});
has<Dims (TensorDesc::*)() const>({&TensorDesc::strides});
has<int64_t (TensorDesc::*)() const>({&TensorDesc::elements});
has<size_t (TensorDesc::*)() const>({&TensorDesc::bytes});
has<Padding (*)(int64_t)>({&Padding::all});
has<Padding (*)()>({&Padding::same});
}

TEST(Declarations, OfPostOps) {
    has<Operand (*)()>({&Operand::full, &Operand::channel, &Operand::scalar});
    has<Operand (*)(Dims)>({&Operand::shaped});
    has<Operand (*)(const TensorDesc&)>({&Operand::of});
    has<PostOp (*)()>({&PostOp::identity, &PostOp::relu, &PostOp::relu6, &PostOp::abs, &PostOp::square, &PostOp::sqrt,
                       &PostOp::sigmoid, &PostOp::softplus, &PostOp::gelu, &PostOp::hard_swish});
    has<PostOp (*)(float)>({&PostOp::leaky_relu, &PostOp::elu, &PostOp::swish});
    has<PostOp (*)(float, float)>({&PostOp::clamp, &PostOp::linear, &PostOp::tanh});
    has<PostOp (*)(const Operand&)>({&PostOp::add, &PostOp::mul, &PostOp::prelu, &PostOp::prelu_slope});
    has<Kind (PostOp::*)() const>({&PostOp::kind});
    has<float (PostOp::*)(int) const>({&PostOp::parameter});
    has<const optional<Operand>& (PostOp::*)() const>({&PostOp::operand});
}

TEST(Declarations, OfContextsAndBuffers) {
    has<Result<Context> (*)(const ContextOptions&)>({&Context::create});
    has<Result<Context> (*)(cl_context, cl_device_id, const ContextOptions&)>({&Context::adopt});
    has<const DeviceInfo& (Context::*)() const>({&Context::device});
    has<cl_context (Context::*)() const>({&Context::handle});
    has<Queue (Context::*)() const>({&Context::queue});
    has<vector<uint8_t> (Context::*)() const>({&Context::cache_bytes});
    has<Result<Buffer> (*)(const Context&, size_t)>({&Buffer::create});
    has<Result<Buffer> (*)(const Context&, const TensorDesc&)>({&Buffer::create});
    has<Status (Buffer::*)(Queue, const void*, size_t) const>({&Buffer::upload});
    has<Status (Buffer::*)(Queue, const Floats&) const>({&Buffer::upload<float>});
    has<Status (Buffer::*)(Queue, void*, size_t) const>({&Buffer::download});
    has<Result<Floats> (Buffer::*)(Queue) const>({&Buffer::download<float>});
    has<cl_mem (Buffer::*)() const>({&Buffer::handle});
    has<size_t (Buffer::*)() const>({&Buffer::bytes});
has<Tensor (Buffer::*)() const>({&Buffer::operator Tensor});
}

TEST(Declarations, OfOperators) {
    has<Status (Operator::*)(Queue, const RunArgs&) const>({&Operator::run});
    has<Status (Operator::*)(Queue, const Weights&)>({&Operator::set_weights});
    has<const TensorDesc& (Operator::*)() const>({&Operator::output});
    has<size_t (Operator::*)() const>({&Operator::workspace_bytes});
    has<const Selection& (Operator::*)() const>({&Operator::selection});
    has<string (Operator::*)() const>({&Operator::kernel_source});
    has_operator<DepthwiseConv2d, DepthwiseConv2dDesc, Queue, const DepthwiseConv2dDesc&, const Weights&>();
    has_operator<Conv2d, Conv2dDesc, Queue, const Conv2dDesc&, const Weights&>();
    has_operator<SeparableConv2d, SeparableConv2dDesc, Queue, const SeparableConv2dDesc&, const Weights&>();
    has_operator<PostOps, PostOpsDesc, const PostOpsDesc&>();
    has_operator<ConvertFullyConnectedWeights, ConvertFullyConnectedWeightsDesc,
                 const ConvertFullyConnectedWeightsDesc&>();
}

}  // namespace
}  // namespace halops::release
