// CANN's log/log.h: the macros that passes have too, and what only shape functions use.
#pragma once

#include "../../../portable/passes/include/log/log.h"
#include "gert/shape.h"
#include "gert/slog.h"

#define OpLogSub(module, level, subject, ...) DlogRecord(module, level, __VA_ARGS__)
#define OpLogErrSub OpLogSub

namespace Ops::Base {

std::string ToString(ge::DataType type);
std::string ToString(ge::Format format);
std::string ToString(const gert::Shape &shape);
std::string ToString(const std::vector<const gert::Shape *> &shapes);

}  // namespace Ops::Base
