#include "io/air/enums.h"

#include <iterator>

#include "io/air/names.h"
#include "io/air/wire.h"

namespace esgen::air {
namespace {

// The numberings differ below 13. From there they agree, until ge::DataType counts DT_UNDEFINED and gets one ahead.
constexpr int32_t kProtoNumbers[] = {1, 2, 3, 7, 4, 0, 5, 6, 9, 8, 10, 12, 11};
constexpr int32_t kReordered = std::size(kProtoNumbers);

constexpr int kSubFormatShift = 8;

std::string_view PrimaryLayout(Format format) {
  const std::string_view name = NameOf(format);
  if (name.empty()) return "RESERVED";
  if (name == "FORMAT_RESERVED") return name;
  if (name == "FORMAT_FRACTAL_DECONV_SP_STRIDE8_TRANS") return "DECONV_SP_STRIDE8_TRANS";
  constexpr std::string_view kPrefix = "FORMAT_", kLongPrefix = "FORMAT_HASHTABLE_";
  return name.substr(name.substr(0, kLongPrefix.size()) == kLongPrefix ? kLongPrefix.size() : kPrefix.size());
}

}  // namespace

int64_t ToProtoDataType(DataType type) {
  if (type < 0 || type == ge::DT_UNDEFINED) return 0;
  if (type < kReordered) return kProtoNumbers[type];
  return type < ge::DT_UNDEFINED ? type : type - 1;
}

DataType FromProtoDataType(int64_t number) {
  if (number < 0 || number >= INT32_MAX) wire::Damaged("a data type is out of range");
  if (number == 0) return ge::DT_UNDEFINED;
  for (int32_t type = 0; type < kReordered; ++type) {
    if (kProtoNumbers[type] == number) return static_cast<DataType>(type);
  }
  return static_cast<DataType>(number < ge::DT_UNDEFINED ? number : number + 1);
}

std::string LayoutName(Format format) {
  std::string layout(PrimaryLayout(format));
  const auto sub_format = static_cast<uint16_t>(format >> kSubFormatShift);
  return sub_format == 0 ? layout : layout + ":" + std::to_string(sub_format);
}

Format ParseLayout(std::string_view layout) {
  uint16_t sub_format = 0;
  if (const size_t colon = layout.find(':'); colon != layout.npos) {
    sub_format = static_cast<uint16_t>(ParseIndex(layout.substr(colon + 1)).value_or(0));
    layout = layout.substr(0, colon);
  }
  for (int32_t format = 0; format < ge::FORMAT_END; ++format) {
    if (PrimaryLayout(static_cast<Format>(format)) == layout) {
      return static_cast<Format>(format | sub_format << kSubFormatShift);
    }
  }
  return ge::FORMAT_RESERVED;
}

}  // namespace esgen::air
