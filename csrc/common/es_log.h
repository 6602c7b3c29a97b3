// CANN's name for the assertion macros. Every operator's header has them too, so nothing is lost where the header of
// an operator called Log takes this file's place.
#include "esgen_log.h"
