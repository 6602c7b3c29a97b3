#include "../es_graph_builder.h"
