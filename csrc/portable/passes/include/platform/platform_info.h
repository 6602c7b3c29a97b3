#ifndef ESGEN_PLATFORM_PLATFORM_INFO_H_
#define ESGEN_PLATFORM_PLATFORM_INFO_H_

#include "esgen_base.h"
#include "platform/platform_infos_def.h"

namespace fe {
inline namespace portable {

// Tells a pass which SoC it compiles for. The functions that return a number return 0 for success.
class ESGEN_API PlatformInfoManager {
 public:
  PlatformInfoManager(const PlatformInfoManager &) = delete;
  PlatformInfoManager &operator=(const PlatformInfoManager &) = delete;

  static PlatformInfoManager &Instance();
  static PlatformInfoManager &GeInstance() { return Instance(); }
  uint32_t InitializePlatformInfo() { return 0; }

  // A test chooses the SoC with these, as `esgen passes --soc` does. Until then, the last two below fail.
  void SetOptionalCompilationInfo(const OptionalInfo &target);
  void SetOptionalCompilationInfo(const OptionalInfos &target) { opti_compilation_infos_ = target; }

  uint32_t GetPlatformInfo(const std::string &soc_version, PlatformInfo &info, OptionalInfo &target);
  uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo &info, OptionalInfo &target);
  uint32_t GetPlatformInfoWithOutSocVersion(PlatFormInfos &infos, OptionalInfos &target);

  // Private in CANN, whose own tests reach in to describe a SoC.
  std::map<std::string, PlatformInfo> platform_info_map_;
  std::map<std::string, PlatFormInfos> platform_infos_map_;
  OptionalInfo opti_compilation_info_;
  OptionalInfos opti_compilation_infos_;

 private:
  PlatformInfoManager() = default;
};

}  // namespace portable
}  // namespace fe

#endif
