// The figures of a SoC as text, by section and key.
#ifndef ESGEN_PLATFORM_PLATFORM_INFOS_DEF_H_
#define ESGEN_PLATFORM_PLATFORM_INFOS_DEF_H_

#include "platform/platform_info_def.h"

namespace fe {
inline namespace portable {

class PlatFormInfos {
 public:
  using Section = std::map<std::string, std::string>;

  bool Init() { return true; }
  void SetPlatformRes(const std::string &section, const Section &values) { sections_[section] = values; }
  bool GetPlatformRes(const std::string &section, const std::string &key, std::string &value) const {
    const auto found = sections_.find(section);
    if (found == sections_.end() || found->second.count(key) == 0) return false;
    value = found->second.at(key);
    return true;
  }
  bool GetPlatformResWithLock(const std::string &section, const std::string &key, std::string &value) const {
    return GetPlatformRes(section, key, value);
  }
  DtypeMap GetFixPipeDtypeMap() const { return fix_pipe_dtypes_; }
  void SetFixPipeDtypeMap(const DtypeMap &dtypes) { fix_pipe_dtypes_ = dtypes; }

 private:
  DtypeMap fix_pipe_dtypes_;
  std::map<std::string, Section> sections_;
};

class OptionalInfos {
 public:
  bool Init() { return true; }
  std::string GetSocVersion() const { return soc_version_; }
  void SetSocVersion(std::string soc_version) { soc_version_ = std::move(soc_version); }
  DtypeMap GetFixPipeDtypeMap() const { return fix_pipe_dtypes_; }
  void SetFixPipeDtypeMap(const DtypeMap &dtypes) { fix_pipe_dtypes_ = dtypes; }

 private:
  std::string soc_version_;
  DtypeMap fix_pipe_dtypes_;
};

}  // namespace portable
}  // namespace fe

#endif
