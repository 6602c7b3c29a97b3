#include "../es_c_graph_builder.h"
