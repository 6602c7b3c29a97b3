#include "../esb_funcs.h"
