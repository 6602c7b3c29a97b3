// A libFuzzer harness: whatever loads must dump, save, load again and then save to the same bytes.
// test_fuzz.py builds it and shows how to run it.
#include <cstdint>
#include <cstdlib>

#include "esgen_error.h"
#include "io/air/air.h"
#include "io/dump/dump.h"
#include "io/load.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::shared_ptr<esgen::Graph> graph;
  try {
    graph = esgen::DecodeGraph({reinterpret_cast<const char *>(data), size});
  } catch (const esgen::Error &) {
    return 0;
  }
  for (const auto format : {esgen::DumpFormat::kOnnx, esgen::DumpFormat::kTxt, esgen::DumpFormat::kReadable}) {
    esgen::Dump(*graph, format, [](std::string_view) {});
  }
  const std::string saved = esgen::EncodeAir(*graph);
  if (esgen::EncodeAir(*esgen::DecodeGraph(saved)) != saved) std::abort();
  return 0;
}
