#include "engine.h"

#include <ge/ge_api.h>
#include <ge/ge_ir_build.h>

#include <stdexcept>

#if _GLIBCXX_USE_CXX11_ABI
#error "CANN's libraries need _GLIBCXX_USE_CXX11_ABI=0"
#endif

// Null in releases that lack them.
namespace ge {
__attribute__((weak)) bool IsGEInitialize();
__attribute__((weak)) Status GEInitializeV2(const std::map<AscendString, AscendString> &options);
class SessionUtils {
 public:
  __attribute__((weak)) static size_t NumSessions();
};
}  // namespace ge

namespace esgen::cann::engine {
namespace {

using GeOptions = std::map<ge::AscendString, ge::AscendString>;

constexpr char kSessionDevice[] = "ge.session_device_id";
constexpr ge::Status kGenericFailure = 0xFFFFFFFF;

void Check(const char *call, ge::Status code) {
  if (code != 0) throw Failure{call, code, ge::GEGetErrorMsg()};
}

// GE keeps a thread's error text until it is read, also that of faults which it got over.
void ForgetErrors() { ge::GEGetErrorMsg(); }

GeOptions ToGe(const Options &options) {
  GeOptions converted;
  for (const auto &[key, value] : options) converted.emplace(CString(key), CString(value));
  return converted;
}

// A constructor that fails leaves the session with the id 0, which is also that of the process's first session. Such
// an object would act on that session, and its destructor would end it. Only another id proves success.
std::unique_ptr<ge::Session> TryToOpenSession(const GeOptions &options) {
  auto first = std::make_unique<ge::Session>(options);
  if (first->GetSessionId() != 0) return first;
  ForgetErrors();
  auto second = std::make_unique<ge::Session>(options);
  if (second->GetSessionId() != 0) return second;
  ::operator delete(first.release());
  ::operator delete(second.release());
  return nullptr;
}

// For releases that have no call to ask whether GE runs. Only a running one opens a session.
bool OpensSessions(const Options &options) {
  const auto device = options.find(kSessionDevice);
  const bool running = TryToOpenSession(device == options.end() ? GeOptions() : ToGe({*device})) != nullptr;
  ForgetErrors();
  return running;
}

ge::Session &SessionOf(Handle session) { return *reinterpret_cast<ge::Session *>(session); }

ge::Graph LoadFile(const std::string &path) {
  ge::Graph graph;
  Check("Graph::LoadFromFile", graph.LoadFromFile(CString(path)));
  return graph;
}

// Copies, since GE may keep an input beyond the call.
ge::Tensor ToGe(const HostTensor &input) {
  const ge::Shape shape(input.shape);
  const auto format = static_cast<ge::Format>(input.format);
  ge::TensorDesc desc(shape, format, static_cast<ge::DataType>(input.data_type));
  desc.SetOriginShape(shape);
  desc.SetOriginFormat(format);
  desc.SetPlacement(ge::kPlacementHost);
  ge::Tensor tensor(desc);
  // SetData reports success even when it could not allocate.
  Check("Tensor::SetData", tensor.SetData(input.data, input.size));
  if (tensor.GetSize() != input.size) throw std::bad_alloc();
  return tensor;
}

// Negative for strings and for unknown sizes.
int64_t ByteSize(const std::vector<int64_t> &shape, ge::DataType type) {
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(count, size, &count)) return -1;
  }
  return type == ge::DT_STRING ? -1 : ge::GetSizeInBytes(count, type);
}

// GE pads an output's memory, so the size comes from the descriptor.
HostTensor FromGe(const ge::Tensor &output, size_t index) {
  const ge::TensorDesc desc = output.GetTensorDesc();
  std::vector<int64_t> shape = desc.GetShape().GetDims();
  const int64_t size = ByteSize(shape, desc.GetDataType());
  const auto refuse = [index](const std::string &cause) {
    throw std::runtime_error("output " + std::to_string(index) + " " + cause);
  };
  if (desc.GetPlacement() == ge::kPlacementDevice) refuse("was left in device memory");
  if (size < 0) refuse("has a type or a shape without a fixed size");
  if (output.GetSize() < static_cast<size_t>(size)) {
    refuse("has " + std::to_string(output.GetSize()) + " bytes, but its shape needs " + std::to_string(size));
  }
  const auto owner = std::make_shared<ge::Tensor>(output);
  return {desc.GetDataType(), desc.GetFormat(), std::move(shape), owner->GetData(), static_cast<size_t>(size), owner};
}

// aclgrphBuildModel refuses options that are not its own, mistyped ones included; aclgrphBuildInitialize refuses none.
void SplitOptions(const Options &options, Options &global, Options &model) {
  for (const auto &option : options) {
    const std::string &key = option.first;
    // The set lacks three options that the manual lists.
    const bool is_global = ge::ir_option::global_options.count(key) || key == "ge.host_env_os" ||
                           key == "ge.host_env_cpu" || key == "ge.screen_print_mode";
    if (is_global) global.insert(option);
    if (!is_global || ge::ir_option::ir_builder_suppported_options.count(key)) model.insert(option);
  }
}

}  // namespace

bool Initialize(const Options &options) {
  const GeOptions converted = ToGe(options);
  // GEInitializeV2 starts GE without its session manager, and a session then crashes. GEInitialize adds what is
  // missing.
  const bool may_lack_manager = ge::GEInitializeV2 != nullptr;
  if (!may_lack_manager && OpensSessions(options)) return false;
  const bool was_stopped = !may_lack_manager || (ge::IsGEInitialize != nullptr && !ge::IsGEInitialize());
  Check("GEInitialize", ge::GEInitialize(converted));
  return was_stopped;
}

void Finalize() {
  // Ours are closed by now, so any session is that of a library which began to use GE after us.
  if (ge::SessionUtils::NumSessions != nullptr && ge::SessionUtils::NumSessions() > 0) return;
  Check("GEFinalize", ge::GEFinalize());
}

Handle OpenSession(const Options &options) {
  std::unique_ptr<ge::Session> session = TryToOpenSession(ToGe(options));
  if (!session) Check("Session", kGenericFailure);
  return reinterpret_cast<Handle>(session.release());
}

void CloseSession(Handle session) { delete &SessionOf(session); }

void AddGraph(Handle session, uint32_t id, std::string_view air, const Options &options) {
  ge::Graph graph;
  Check("Graph::LoadFromMem", graph.LoadFromMem(reinterpret_cast<const uint8_t *>(air.data()), air.size()));
  Check("Session::AddGraph", SessionOf(session).AddGraph(id, graph, ToGe(options)));
}

void AddGraphFile(Handle session, uint32_t id, const std::string &air_path, const Options &options) {
  Check("Session::AddGraph", SessionOf(session).AddGraph(id, LoadFile(air_path), ToGe(options)));
}

std::vector<HostTensor> RunGraph(Handle session, uint32_t id, const std::vector<HostTensor> &inputs) {
  std::vector<ge::Tensor> ge_inputs, ge_outputs;
  for (const HostTensor &input : inputs) ge_inputs.push_back(ToGe(input));
  Check("Session::RunGraph", SessionOf(session).RunGraph(id, ge_inputs, ge_outputs));
  std::vector<HostTensor> outputs;
  for (const ge::Tensor &output : ge_outputs) outputs.push_back(FromGe(output, outputs.size()));
  return outputs;
}

void RemoveGraph(Handle session, uint32_t id) { Check("Session::RemoveGraph", SessionOf(session).RemoveGraph(id)); }

void Compile(const std::string &air_path, const std::string &output_stem, const Options &options) {
  Options global, model;
  SplitOptions(options, global, model);
  GeOptions ge_global = ToGe(global);
  Check("aclgrphBuildInitialize", ge::aclgrphBuildInitialize(ge_global));
  const struct Finalizer {
    ~Finalizer() { ge::aclgrphBuildFinalize(); }
  } finalizer;
  ge::ModelBufferData buffer{};
  Check("aclgrphBuildModel", ge::aclgrphBuildModel(LoadFile(air_path), ToGe(model), buffer));
  Check("aclgrphSaveModel", ge::aclgrphSaveModel(CString(output_stem), buffer));
}

}  // namespace esgen::cann::engine
