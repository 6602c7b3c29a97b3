#include "../es_tensor_holder.h"
