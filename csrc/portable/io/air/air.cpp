#include "io/air/air.h"

#include "esgen_error.h"
#include "io/air/decoder.h"
#include "io/air/encoder.h"
#include "io/air/messages.h"
#include "io/air/names.h"

namespace esgen {
namespace {

void CheckFits(const Graph &graph, const air::Encoder &encoder, const char *remark) {
  if (encoder.size() <= air::kMaxFileSize) return;
  Fail({"graph ", air::Quoted(graph.name), " takes ", encoder.size(), " bytes, over the limit of 2 GiB", remark});
}

void CheckReadable(uint64_t size) {
  if (size > INT32_MAX) wire::Damaged("it is larger than 2 GiB");
}

}  // namespace

void SaveAir(const Graph &graph, const std::string &path) {
  air::Encoder encoder(graph, air::Encoder::kSaved);
  air::AtomicFile file(path);
  air::WeightWriter weights(path, /*sync=*/file.replaces_file());
  if (encoder.size() > air::kMaxFileSize) encoder.MoveWeights(weights);
  CheckFits(graph, encoder, ", even without its constants");
  encoder.Write([&](std::string_view bytes) { file.Write(bytes); });
  file.Close();
  weights.Commit();
  file.Commit();
}

std::shared_ptr<Graph> LoadAir(const std::string &path) {
  air::InputFile file(path);
  air::WeightReader weights(path);
  try {
    CheckReadable(file.size());
    return air::ReadModel(air::View(file.ReadAll()), &weights);
  } catch (const Error &error) {
    Fail({path, ": ", error.what()});
  }
}

std::string EncodeAir(const Graph &graph) {
  air::Encoder encoder(graph, air::Encoder::kSaved);
  CheckFits(graph, encoder, ": save it to a file, which can keep constants beside it");
  return encoder.ToString();
}

std::shared_ptr<Graph> DecodeAir(std::string_view bytes) {
  CheckReadable(bytes.size());
  return air::ReadModel(bytes, nullptr);
}

}  // namespace esgen
