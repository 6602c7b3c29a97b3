#include "io/air/air.h"

#include "esgen_error.h"
#include "io/air/encoder.h"
#include "io/air/messages.h"
#include "io/air/names.h"

namespace esgen {
namespace {

void CheckFits(const Graph &graph, const air::Encoder &encoder, const char *remark) {
  if (encoder.size() <= air::kMaxFileSize) return;
  Fail({"graph ", air::Quoted(graph.name), " takes ", encoder.size(), " bytes, over the limit of 2 GiB", remark});
}

}  // namespace

void SaveAir(const Graph &graph, const std::string &path) {
  air::Encoder encoder(graph, air::Encoder::kSaved);
  air::SaveModel(path, air::kWeightFolder, encoder.size(), [&](io::AtomicFile &file, air::WeightWriter &weights) {
    if (encoder.size() > air::kMaxFileSize) encoder.MoveWeights(weights);
    CheckFits(graph, encoder, ", even without its constants");
    encoder.Write([&](std::string_view bytes) { file.Write(bytes); });
  });
}

std::string EncodeAir(const Graph &graph) {
  air::Encoder encoder(graph, air::Encoder::kSaved);
  CheckFits(graph, encoder, ": save it to a file, which can keep constants beside it");
  return encoder.ToString();
}

}  // namespace esgen
