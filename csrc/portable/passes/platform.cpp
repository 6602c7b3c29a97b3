// What passes and shape functions ask about the SoC and the release.
#include <string_view>

#include "acl/acl_rt.h"
#include "esgen_op.h"
#include "platform/platform_info.h"
#include "version/ge-compiler_version.h"

namespace fe {
namespace {

constexpr uint32_t kPlatformFailed = 0xFFFFFFFF;

// "Ascend910B" for "Ascend910B3"; empty for a SoC of no known family.
std::string FamilyOf(std::string_view soc) {
  if (soc == "Ascend910B") return "Ascend910";  // A model of the first generation.
  for (const std::string_view family : {"Ascend031", "Ascend035", "Ascend310B", "Ascend310P", "Ascend310", "Ascend350",
                                        "Ascend910B", "Ascend910_93", "Ascend910", "Ascend950"}) {
    if (soc.substr(0, family.size()) == family) return std::string(family);
  }
  return "";
}

}  // namespace

#ifndef ESGEN_FOR_SHAPE_FUNCTIONS  // Their runtime has its own, which knows the SoC of the running call.
PlatformInfoManager &PlatformInfoManager::Instance() {
  static PlatformInfoManager manager;
  return manager;
}
#endif

void PlatformInfoManager::SetOptionalCompilationInfo(const OptionalInfo &target) {
  opti_compilation_info_ = target;
  opti_compilation_infos_.SetSocVersion(target.soc_version);
#ifndef ESGEN_FOR_SHAPE_FUNCTIONS
  EsgenSetSoc(target.soc_version.c_str());
#endif
}

uint32_t PlatformInfoManager::GetPlatformInfo(const std::string &soc_version, PlatformInfo &info,
                                              OptionalInfo &target) {
  if (const auto described = platform_info_map_.find(soc_version); described != platform_info_map_.end()) {
    info = described->second;
  } else if (const std::string family = FamilyOf(soc_version); !family.empty()) {
    info = {};
    info.str_info.short_soc_version = family;
  } else {
    return kPlatformFailed;
  }
  target.soc_version = soc_version;
  return 0;
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatformInfo &info, OptionalInfo &target) {
  target = opti_compilation_info_;
  return GetPlatformInfo(opti_compilation_info_.soc_version, info, target);
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatFormInfos &infos, OptionalInfos &target) {
  const std::string soc = opti_compilation_infos_.GetSocVersion();
  if (const auto described = platform_infos_map_.find(soc); described != platform_infos_map_.end()) {
    infos = described->second;
  } else if (const std::string family = FamilyOf(soc); !family.empty()) {
    infos = {};
    infos.SetPlatformRes("version", {{"SoC_version", soc}, {"Short_SoC_version", family}});
  } else {
    return kPlatformFailed;
  }
  target = opti_compilation_infos_;
  if (!infos.GetFixPipeDtypeMap().empty()) target.SetFixPipeDtypeMap(infos.GetFixPipeDtypeMap());
  return 0;
}

}  // namespace fe

aclError aclsysGetVersionNum(char *package, int32_t *number) {
  constexpr aclError kInvalidParameter = 100000;
  if (package == nullptr || number == nullptr) return kInvalidParameter;
  *number = GE_COMPILER_VERSION_NUM;
  return ACL_SUCCESS;
}
