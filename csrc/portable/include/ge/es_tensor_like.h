#include "../es_tensor_like.h"
