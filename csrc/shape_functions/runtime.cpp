// Keeps one library's registrations, and runs them for ESGen's runtime. Each library has a private copy of this code.
#include <cstdarg>

#include "gert/log.h"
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

// Fills in gert's classes, and reads the results back.
struct Access {
  struct Tensors {
    explicit Tensors(const EsgenShapeTensors &given) : items(given.count) {
      for (size_t port = 0, start = 0; port < given.port_count; start += given.count_by_port[port++])
        ports.emplace_back(start, given.count_by_port[port]);
      for (size_t index = 0; index < given.count; ++index) {
        items[index].dtype_ = static_cast<ge::DataType>(given.items[index].dtype);
        items[index].format_.format_ = static_cast<ge::Format>(given.items[index].format);
      }
    }

    std::vector<gert::Tensor> items;
    std::vector<gert::AnchorInstanceInfo> ports;
  };

  static void SetInput(gert::Tensor &tensor, const EsgenShapeTensor &given, size_t index) {
    gert::Shape &shape = tensor.shape_.shape_;
    for (size_t axis = 0; axis < given.rank; ++axis) shape.AppendDim(given.sizes[axis]);
    shape.input_ = index + 1;
    tensor.value_ = given.value;
  }

  static void GetOutput(const gert::Tensor &tensor, EsgenShapeTensor &result) {
    const gert::Shape &shape = tensor.shape_.shape_;
    result.dtype = tensor.dtype_;
    result.has_shape = shape.is_written_;
    result.rank = shape.rank_;
    std::copy_n(shape.sizes_, shape.rank_, result.sizes);
  }

  static size_t InputNumber(const gert::Tensor &tensor) { return tensor.shape_.shape_.input_; }

  static std::vector<const void *> AttrValues(const Registration &registration, const EsgenShapeCall &call) {
    std::vector<const void *> values;
    for (size_t i = 0; i < call.declared_attr_count; ++i) values.push_back(call.attrs[i].value);
    for (const EsgenShapeAttr &attr : registration.private_attrs) {
      values.push_back(attr.value);
      for (size_t i = 0; i < call.attr_count; ++i) {
        if (std::strcmp(call.attrs[i].name, attr.name) == 0) values.back() = call.attrs[i].value;
      }
    }
    return values;
  }

  template <typename Context>
  static EsgenShapeStatus Run(const Registration &registration, ge::graphStatus (*function)(Context *),
                              EsgenShapeCall &call) {
    Tensors inputs(call.inputs), outputs(call.outputs);
    for (size_t port = 0, index = 0; port < call.inputs.port_count; ++port) {
      for (size_t nth = 0; nth < call.inputs.count_by_port[port]; ++nth, ++index) {
        SetInput(inputs.items[index], call.inputs.items[index], index);
        inputs.items[index].value_is_declared_ = port < 64 && (registration.ports_with_values >> port & 1);
      }
    }
    std::vector<const void *> attrs = AttrValues(registration, call);
    Context context;
    context.name_ = call.node_name;
    context.type_ = registration.type;
    context.inputs_ = {inputs.items.data(), inputs.items.size()};
    context.outputs_ = {outputs.items.data(), outputs.items.size()};
    context.input_ports_ = {inputs.ports.data(), inputs.ports.size()};
    context.output_ports_ = {outputs.ports.data(), outputs.ports.size()};
    context.attrs_.values_ = {attrs.data(), attrs.size()};

    running = &call;
    was_stopped = false;
    EsgenShapeStatus status = EsgenShapeStatus::kCrashed;
    try {
      status = function(&context) == ge::GRAPH_SUCCESS ? EsgenShapeStatus::kDone : EsgenShapeStatus::kRefused;
    } catch (const std::exception &error) {
      std::snprintf(call.notes.error, sizeof call.notes.error, "%s", error.what());
    } catch (...) {
      std::snprintf(call.notes.error, sizeof call.notes.error, "an exception");
    }
    running = nullptr;
    for (size_t index = 0; index < call.outputs.count; ++index)
      GetOutput(outputs.items[index], call.outputs.items[index]);
    return was_stopped ? EsgenShapeStatus::kNeedsMore : status;
  }
};

namespace {

template <auto member>
EsgenShapeStatus RunRegistered(const EsgenShapeFunction &function, EsgenShapeCall &call) {
  const auto &registration = static_cast<const Registration &>(function);
  return Access::Run(registration, registration.*member, call);
}

// Defaults are never freed, like the registrations that hold them.
template <typename T>
const void *KeepNumber(T value) {
  return std::memcpy(new int64_t(0), &value, sizeof value);
}

template <typename T>
const void *KeepList(const std::vector<T> &list) {
  T *elements = new T[list.size()];
  std::copy(list.begin(), list.end(), elements);
  return new EsgenShapeList{list.size(), elements};
}

gert::OpImplRegisterV2 &AddAttr(gert::OpImplRegisterV2 &self, Registration &to, const char *name, const void *value) {
  const auto has_name = [&](const EsgenShapeAttr &attr) { return std::strcmp(attr.name, name) == 0; };
  if (std::none_of(to.private_attrs.begin(), to.private_attrs.end(), has_name))
    to.private_attrs.push_back({strdup(name), value});
  return self;
}

}  // namespace
}  // namespace esgen::shape_functions

using namespace esgen::shape_functions;

// The only symbol that the rest of the program sees. The build defines this macro as a name for it.
extern "C" const EsgenShapeFunction *ESGEN_FOR_SHAPE_FUNCTIONS(const char *type) {
  const Registration *found = Find(type);
  return found != nullptr && (found->shape_function != nullptr || found->type_function != nullptr) ? found : nullptr;
}

namespace gert {

const void *Tensor::GetAddr() const {
  if (value_is_declared_) return value_ != nullptr ? value_ : (StopForUnknown(), nullptr);
  if (running->notes.undeclared_input == 0) running->notes.undeclared_input = Access::InputNumber(*this);
  return nullptr;
}

OpImplRegisterV2::OpImplRegisterV2(const char *op_type, const char *file) : registration_(Find(op_type)), file_(file) {
  if (registration_ == nullptr)
    registration_ = registrations = new Registration{{}, op_type, nullptr, nullptr, 0, {}, registrations};
}

OpImplRegisterV2 &OpImplRegisterV2::InferShape(InferShapeKernelFunc function) {
  if (function == nullptr || registration_->shape_function != nullptr) return *this;
  registration_->shape_function = function;
  registration_->infer_shapes = {file_, RunRegistered<&Registration::shape_function>};
  return *this;
}

OpImplRegisterV2 &OpImplRegisterV2::InferDataType(InferDataTypeKernelFunc function) {
  if (function == nullptr || registration_->type_function != nullptr) return *this;
  registration_->type_function = function;
  registration_->infer_types = {file_, RunRegistered<&Registration::type_function>};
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

OpImplRegisterV2 &OpImplRegisterV2::PrivateAttr(const char *name) {
  return AddAttr(*this, *registration_, name, nullptr);
}
OpImplRegisterV2 &OpImplRegisterV2::PrivateAttr(const char *name, int64_t value) {
  return AddAttr(*this, *registration_, name, KeepNumber(value));
}
OpImplRegisterV2 &OpImplRegisterV2::PrivateAttr(const char *name, float value) {
  return AddAttr(*this, *registration_, name, KeepNumber(value));
}
OpImplRegisterV2 &OpImplRegisterV2::PrivateAttr(const char *name, bool value) {
  return AddAttr(*this, *registration_, name, KeepNumber(value));
}
OpImplRegisterV2 &OpImplRegisterV2::PrivateAttr(const char *name, const char *value) {
  return AddAttr(*this, *registration_, name, strdup(value));
}
OpImplRegisterV2 &OpImplRegisterV2::PrivateAttr(const char *name, const std::vector<int64_t> &value) {
  return AddAttr(*this, *registration_, name, KeepList(value));
}
OpImplRegisterV2 &OpImplRegisterV2::PrivateAttr(const char *name, const std::vector<float> &value) {
  return AddAttr(*this, *registration_, name, KeepList(value));
}

}  // namespace gert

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
