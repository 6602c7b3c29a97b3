// Keeps one library's registrations, and runs them for ESGen's runtime. Each library has a private copy of this code.
#include <cstdarg>

#include "gert/log.h"
#include "gert/op_def.h"
#include "platform/platform_info.h"

namespace esgen::shape_functions {

struct Registration : EsgenShapeFunction {
  const char *type;
  gert::OpImplRegisterV2::InferShapeKernelFunc shape_function;
  gert::OpImplRegisterV2::InferDataTypeKernelFunc type_function;
  uint64_t ports_with_values;  // One bit for each input port, as in GE.
  std::vector<EsgenShapeAttr> private_attrs;
  Registration *next;
};

namespace {

struct Stopped {};

Registration *registrations = nullptr;

// ESGen's runtime makes one call at a time.
EsgenShapeCall *running = nullptr;
bool was_stopped = false;

Registration *Find(const char *type) {
  Registration *found = registrations;
  while (found != nullptr && std::strcmp(found->type, type) != 0) found = found->next;
  return found;
}

// Vendors' log macros put the place and the thread first, and some put quotes around the text.
void LogError(const char *format, va_list arguments) {
  if (running == nullptr || running->notes.error[0] != '\0') return;
  char line[2048];
  std::vsnprintf(line, sizeof line, format, arguments);
  std::string text = line;
  if (const size_t label = text.find("OpName:["); label != text.npos && text.find("] ", label) != text.npos)
    text.erase(0, text.find("] ", label) + 2);
  if (text.size() > 1 && text.front() == '"' && text.back() == '"') text = text.substr(1, text.size() - 2);
  std::snprintf(running->notes.error, sizeof running->notes.error, "%s", text.c_str());
}

void Convert(const EsgenShapeTensors &given, std::vector<gert::Tensor> &tensors,
             std::vector<gert::AnchorInstanceInfo> &ports, uint64_t ports_with_values) {
  for (size_t port = 0; port < given.port_count; ++port) {
    ports.push_back({tensors.size(), given.count_by_port[port]});
    for (size_t nth = 0; nth < given.count_by_port[port]; ++nth) {
      const EsgenShapeTensor &item = given.items[tensors.size()];
      gert::Tensor &tensor = tensors.emplace_back();
      tensor.dtype_ = static_cast<ge::DataType>(item.dtype);
      tensor.format_ = static_cast<ge::Format>(item.format);
      tensor.value_ = item.value;
      tensor.value_is_declared_ = port < 64 && (ports_with_values >> port & 1);
      for (size_t axis = 0; axis < item.rank; ++axis) tensor.shape_.AppendDim(item.sizes[axis]);
    }
  }
}

void Fill(gert::ComputeNodeInfo &node, const Registration &registration, const EsgenShapeCall &call) {
  node.name_ = call.node_name;
  node.type_ = registration.type;
  Convert(call.inputs, node.inputs_, node.input_ports_, registration.ports_with_values);
  Convert(call.outputs, node.outputs_, node.output_ports_, 0);
  for (size_t index = 0; index < call.inputs.count; ++index) node.inputs_[index].shape_.input_ = index + 1;
  for (gert::Tensor &output : node.outputs_) output.shape_.is_written_ = false;
  std::vector<const void *> &attrs = node.attrs_.values_;
  for (size_t i = 0; i < call.declared_attr_count; ++i) attrs.push_back(call.attrs[i].value);
  for (const EsgenShapeAttr &attr : registration.private_attrs) {
    attrs.push_back(attr.value);
    for (size_t i = 0; i < call.attr_count; ++i) {
      if (std::strcmp(call.attrs[i].name, attr.name) == 0) attrs.back() = call.attrs[i].value;
    }
  }
}

template <typename Context, auto function>
EsgenShapeStatus Run(const EsgenShapeFunction &registered, EsgenShapeCall &call) {
  const auto &registration = static_cast<const Registration &>(registered);
  Context context;
  Fill(context, registration, call);
  running = &call;
  was_stopped = false;
  EsgenShapeStatus status = EsgenShapeStatus::kCrashed;
  try {
    const bool succeeded = (registration.*function)(&context) == ge::GRAPH_SUCCESS;
    status = succeeded ? EsgenShapeStatus::kDone : EsgenShapeStatus::kRefused;
  } catch (const std::exception &error) {
    std::snprintf(call.notes.error, sizeof call.notes.error, "%s", error.what());
  } catch (...) {
    std::snprintf(call.notes.error, sizeof call.notes.error, "an exception");
  }
  running = nullptr;
  for (size_t index = 0; index < call.outputs.count; ++index) {
    const gert::Tensor &output = context.outputs_[index];
    EsgenShapeTensor &result = call.outputs.items[index];
    result = {output.dtype_, output.format_, output.shape_.is_written_, output.shape_.rank_, {}, nullptr};
    std::copy_n(output.shape_.sizes_, result.rank, result.sizes);
  }
  return was_stopped ? EsgenShapeStatus::kNeedsMore : status;
}

}  // namespace

void StopForUnknown() {
  was_stopped = true;  // The function may catch the exception.
  throw Stopped{};
}

int64_t ReadPastRank(size_t input, size_t axis) {
  if (running->notes.short_input == 0) running->notes.short_input = input, running->notes.missing_axis = axis;
  return running->size_past_rank;
}

void FailOnAxis(size_t axis) { throw std::out_of_range("a shape has no axis " + std::to_string(int64_t(axis))); }

}  // namespace esgen::shape_functions

using namespace esgen::shape_functions;

// The only symbol that the rest of the program sees. The build defines this macro as a name for it.
extern "C" const EsgenShapeFunction *ESGEN_FOR_SHAPE_FUNCTIONS(const char *type) {
  const Registration *found = Find(type);
  return found != nullptr && (found->shape_function != nullptr || found->type_function != nullptr) ? found : nullptr;
}

namespace gert {

void *Tensor::GetAddr() const {
  if (value_is_declared_) return value_ != nullptr ? const_cast<void *>(value_) : (StopForUnknown(), nullptr);
  if (running->notes.undeclared_input == 0) running->notes.undeclared_input = shape_.input_;
  return nullptr;
}

OpImplRegisterV2::OpImplRegisterV2(const char *op_type, const char *file) : registration_(Find(op_type)), file_(file) {
  if (registration_ == nullptr)
    registration_ = registrations = new Registration{{}, op_type, nullptr, nullptr, 0, {}, registrations};
}

OpImplRegisterV2 &OpImplRegisterV2::InferShape(InferShapeKernelFunc function) {
  if (function == nullptr || registration_->shape_function != nullptr) return *this;
  registration_->shape_function = function;
  registration_->infer_shapes = {file_, Run<InferShapeContext, &Registration::shape_function>};
  return *this;
}

OpImplRegisterV2 &OpImplRegisterV2::InferDataType(InferDataTypeKernelFunc function) {
  if (function == nullptr || registration_->type_function != nullptr) return *this;
  registration_->type_function = function;
  registration_->infer_types = {file_, Run<InferDataTypeContext, &Registration::type_function>};
  return *this;
}

OpImplRegisterV2 &OpImplRegisterV2::InferOutDataTypeSameWithFirstInput() {
  return InferDataType([](InferDataTypeContext *context) {
    for (size_t index = 0; index < context->GetComputeNodeOutputNum(); ++index)
      context->SetOutputDataType(index, context->GetInputDataType(0));
    return ge::GRAPH_SUCCESS;
  });
}

OpImplRegisterV2 &OpImplRegisterV2::InputsDataDependency(std::initializer_list<int32_t> ports) {
  for (const int32_t port : ports) registration_->ports_with_values |= 0 <= port && port < 64 ? uint64_t{1} << port : 0;
  return *this;
}

OpImplRegisterV2 &OpImplRegisterV2::Add(EsgenShapeAttr attr) {
  std::vector<EsgenShapeAttr> &attrs = registration_->private_attrs;
  const auto has_name = [&](const EsgenShapeAttr &other) { return std::strcmp(other.name, attr.name) == 0; };
  if (std::none_of(attrs.begin(), attrs.end(), has_name)) attrs.push_back({strdup(attr.name), attr.value});
  return *this;
}

}  // namespace gert

// Naming an input again reopens it.
ops::OpParamDef &ops::OpDef::Input(const char *name) {
  for (OpParamDef &input : inputs_) {
    if (input.name_ == name) return input;
  }
  return inputs_.emplace_back(OpParamDef{name});
}

// CANN's op_build turns ValueDepend into InputsDataDependency.
gert::OpImplRegisterV2 ops::OpDef::RegisterAs(const char *type, const char *file) const {
  gert::OpImplRegisterV2 registration(type, file);
  int32_t port = 0;
  for (const OpParamDef &input : inputs_) {
    if (input.is_port_ && input.value_is_needed_) registration.InputsDataDependency({port});
    port += input.is_port_;
  }
  return registration.InferShape(infer_shape_).InferDataType(infer_type_);
}

fe::PlatformInfoManager &fe::PlatformInfoManager::Instance() {
  static PlatformInfoManager manager;
  if (running == nullptr) return manager;
  if (*running->soc == '\0') StopForUnknown();
  OptionalInfo target;
  target.soc_version = running->soc;
  manager.SetOptionalCompilationInfo(target);
  return manager;
}

// The three ways to log an error.

bool esgen::op_log::IsOn(Level level) { return level == kError; }

void esgen::op_log::Print(Level, const char *, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  LogError(format, arguments);
  va_end(arguments);
}

int32_t CheckLogLevel(int32_t, int32_t level) { return level == DLOG_ERROR; }

void DlogRecord(int32_t, int32_t level, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (level == DLOG_ERROR) LogError(format, arguments);
  va_end(arguments);
}

// The build renames printf to this in vendors' code.
extern "C" int esgen_captured_printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *const text = running != nullptr ? running->notes.printed : nullptr;
  const size_t used = text != nullptr ? std::strlen(text) : 0;
  const int length = text != nullptr
                         ? std::vsnprintf(text + used, sizeof running->notes.printed - used, format, arguments)
                         : std::vprintf(format, arguments);
  va_end(arguments);
  return length;
}
