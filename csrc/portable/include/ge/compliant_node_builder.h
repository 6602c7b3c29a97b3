#include "../compliant_node_builder.h"
