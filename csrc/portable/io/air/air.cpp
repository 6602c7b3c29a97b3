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

void WriteFile(const Graph &graph, air::Encoder &encoder, const std::string &path) {
  io::AtomicFile file(path, encoder.size());
  air::WeightWriter weights(path, /*sync=*/file.replaces_file());
  if (encoder.size() > air::kMaxFileSize) encoder.MoveWeights(weights);
  CheckFits(graph, encoder, ", even without its constants");
  encoder.Write([&](std::string_view bytes) { file.Write(bytes); });
  file.Commit();
}

}  // namespace

void SaveAir(const Graph &graph, const std::string &path) {
  air::Encoder encoder(graph, air::Encoder::kSaved);
  const bool may_strand_weights = encoder.size() > air::kMaxFileSize || !io::Resolved(path).empty();
  try {
    WriteFile(graph, encoder, path);
  } catch (...) {
    if (may_strand_weights) air::ReclaimWeights(path);
    throw;
  }
  if (may_strand_weights) air::ReclaimWeights(path);
}

std::string EncodeAir(const Graph &graph) {
  air::Encoder encoder(graph, air::Encoder::kSaved);
  CheckFits(graph, encoder, ": save it to a file, which can keep constants beside it");
  return encoder.ToString();
}

}  // namespace esgen
