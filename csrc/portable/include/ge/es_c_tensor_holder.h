#include "../es_c_tensor_holder.h"
