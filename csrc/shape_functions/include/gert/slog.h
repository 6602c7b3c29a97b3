// CANN's low-level logging, on which vendors build log headers of their own. Only errors are kept.
#pragma once

#include <cstdint>

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_EVENT 0x10
#define DLOG_TYPE_DEBUG 0
#define MSG_LENGTH 1024

enum { OP = 63 };
constexpr int32_t OP_MODULE_ID = OP;

// CANN's project template defines these two on the command line.
#ifndef OPS_UTILS_LOG_SUB_MOD_NAME
#define OPS_UTILS_LOG_SUB_MOD_NAME "OP_PROTO"
#endif
#ifndef OPS_UTILS_LOG_PACKAGE_TYPE
#define OPS_UTILS_LOG_PACKAGE_TYPE ""
#endif

extern "C" {
int32_t CheckLogLevel(int32_t module, int32_t level);
void DlogRecord(int32_t module, int32_t level, const char *format, ...);
}

#define AlogCheckDebugLevel CheckLogLevel
#define AlogRecord(module, type, level, ...) DlogRecord(module, level, __VA_ARGS__)
#define DlogSub(module, part, level, ...) DlogRecord(module, level, __VA_ARGS__)
#define dlog_error(module, ...) DlogRecord(module, DLOG_ERROR, __VA_ARGS__)
#define dlog_warn(module, ...) DlogRecord(module, DLOG_WARN, __VA_ARGS__)
#define dlog_info(module, ...) DlogRecord(module, DLOG_INFO, __VA_ARGS__)
#define dlog_debug(module, ...) DlogRecord(module, DLOG_DEBUG, __VA_ARGS__)

enum aclLogLevel { ACL_DEBUG, ACL_INFO, ACL_WARNING, ACL_ERROR };
#define aclAppLog(level, function, file, line, ...) DlogRecord(OP, level, __VA_ARGS__)

#ifndef REPORT_INNER_ERR_MSG
#define REPORT_INNER_ERR_MSG(code, ...) DlogRecord(OP, DLOG_ERROR, __VA_ARGS__)
#endif
#define REPORT_INNER_ERROR REPORT_INNER_ERR_MSG
#define REPORT_CALL_ERROR REPORT_INNER_ERR_MSG
