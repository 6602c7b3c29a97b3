#include "esgen_base.h"
