// Precompiled, and included before each of a vendor's files. CANN's headers bring these standard headers with them,
// and vendors' code counts on that. It has no log macros, since many vendors define their own.
#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstring>
#include <functional>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "gert/registry.h"
#include "securec.h"

namespace ge {
inline namespace portable {

const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM};
const std::vector<int64_t> UNKNOWN_RANK = {UNKNOWN_DIM_NUM};

const char *GetFormatName(Format format);

}  // namespace portable
}  // namespace ge
