// Figures of a SoC. ESGen knows a SoC by its name alone, so they are zero or empty unless a test fills them in.
#ifndef ESGEN_PLATFORM_PLATFORM_INFO_DEF_H_
#define ESGEN_PLATFORM_PLATFORM_INFO_DEF_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// CANN's header does the same, and passes count on it.
using std::map;
using std::string;
using std::vector;

namespace fe {
inline namespace portable {

using DtypeMap = std::map<std::string, std::vector<std::string>>;

struct StrInfo {
  std::string aic_version, ccec_aic_version, ccec_aiv_version, is_support_ai_cpu_compiler, short_soc_version;
};

struct SoCInfo {
  uint32_t ai_core_cnt = 0, vector_core_cnt = 0, ai_cpu_cnt = 0;
  uint64_t memory_size = 0, l2_size = 0;
  int32_t arch_type = -1, chip_type = -1;
};

struct AiCoreSpec {
  double cube_freq = 0;
  uint64_t cube_m_size = 0, cube_n_size = 0, cube_k_size = 0, vec_calc_size = 0;
  uint64_t l0_a_size = 0, l0_b_size = 0, l0_c_size = 0, l1_size = 0, ub_size = 0, ubblock_size = 0;
  uint8_t cube_vector_split = 0, sparsity = 0;
};

struct PlatformInfo {
  StrInfo str_info;
  SoCInfo soc_info;
  AiCoreSpec ai_core_spec;
  DtypeMap ai_core_intrinsic_dtype_map, vector_core_intrinsic_dtype_map;
};

struct OptionalInfo {
  std::string soc_version, core_type;
  uint32_t ai_core_num = 0;
  std::string l1_fusion_flag;
};

}  // namespace portable
}  // namespace fe

#endif
