/* GE's data types and formats. Every enum and name table of the portable backend expands these two lists. */
#ifndef ESGEN_GRAPH_C_TYPES_H_
#define ESGEN_GRAPH_C_TYPES_H_

/* CANN has a header of this name too, so the include path alone chooses the backend. */
#define ESGEN_PORTABLE 1

/* X(name, number, bits per element or 0 if that varies) */
#define ESGEN_DATA_TYPES(X)   \
  X(DT_FLOAT, 0, 32)          \
  X(DT_FLOAT16, 1, 16)        \
  X(DT_INT8, 2, 8)            \
  X(DT_INT32, 3, 32)          \
  X(DT_UINT8, 4, 8)           \
  X(DT_INT16, 6, 16)          \
  X(DT_UINT16, 7, 16)         \
  X(DT_UINT32, 8, 32)         \
  X(DT_INT64, 9, 64)          \
  X(DT_UINT64, 10, 64)        \
  X(DT_DOUBLE, 11, 64)        \
  X(DT_BOOL, 12, 8)           \
  X(DT_STRING, 13, 0)         \
  X(DT_DUAL_SUB_INT8, 14, 8)  \
  X(DT_DUAL_SUB_UINT8, 15, 8) \
  X(DT_COMPLEX64, 16, 64)     \
  X(DT_COMPLEX128, 17, 128)   \
  X(DT_QINT8, 18, 8)          \
  X(DT_QINT16, 19, 16)        \
  X(DT_QINT32, 20, 32)        \
  X(DT_QUINT8, 21, 8)         \
  X(DT_QUINT16, 22, 16)       \
  X(DT_RESOURCE, 23, 64)      \
  X(DT_STRING_REF, 24, 0)     \
  X(DT_DUAL, 25, 40)          \
  X(DT_VARIANT, 26, 64)       \
  X(DT_BF16, 27, 16)          \
  X(DT_UNDEFINED, 28, 0)      \
  X(DT_INT4, 29, 4)           \
  X(DT_UINT1, 30, 1)          \
  X(DT_INT2, 31, 2)           \
  X(DT_UINT2, 32, 2)          \
  X(DT_COMPLEX32, 33, 32)     \
  X(DT_HIFLOAT8, 34, 8)       \
  X(DT_FLOAT8_E5M2, 35, 8)    \
  X(DT_FLOAT8_E4M3FN, 36, 8)  \
  X(DT_FLOAT8_E8M0, 37, 8)    \
  X(DT_FLOAT6_E3M2, 38, 6)    \
  X(DT_FLOAT6_E2M3, 39, 6)    \
  X(DT_FLOAT4_E2M1, 40, 4)    \
  X(DT_FLOAT4_E1M2, 41, 4)    \
  X(DT_HIFLOAT4, 42, 4)

/* X(name, number) */
#define ESGEN_FORMATS(X)                        \
  X(FORMAT_NCHW, 0)                             \
  X(FORMAT_NHWC, 1)                             \
  X(FORMAT_ND, 2)                               \
  X(FORMAT_NC1HWC0, 3)                          \
  X(FORMAT_FRACTAL_Z, 4)                        \
  X(FORMAT_NC1C0HWPAD, 5)                       \
  X(FORMAT_NHWC1C0, 6)                          \
  X(FORMAT_FSR_NCHW, 7)                         \
  X(FORMAT_FRACTAL_DECONV, 8)                   \
  X(FORMAT_C1HWNC0, 9)                          \
  X(FORMAT_FRACTAL_DECONV_TRANSPOSE, 10)        \
  X(FORMAT_FRACTAL_DECONV_SP_STRIDE_TRANS, 11)  \
  X(FORMAT_NC1HWC0_C04, 12)                     \
  X(FORMAT_FRACTAL_Z_C04, 13)                   \
  X(FORMAT_CHWN, 14)                            \
  X(FORMAT_FRACTAL_DECONV_SP_STRIDE8_TRANS, 15) \
  X(FORMAT_HWCN, 16)                            \
  X(FORMAT_NC1KHKWHWC0, 17)                     \
  X(FORMAT_BN_WEIGHT, 18)                       \
  X(FORMAT_FILTER_HWCK, 19)                     \
  X(FORMAT_HASHTABLE_LOOKUP_LOOKUPS, 20)        \
  X(FORMAT_HASHTABLE_LOOKUP_KEYS, 21)           \
  X(FORMAT_HASHTABLE_LOOKUP_VALUE, 22)          \
  X(FORMAT_HASHTABLE_LOOKUP_OUTPUT, 23)         \
  X(FORMAT_HASHTABLE_LOOKUP_HITS, 24)           \
  X(FORMAT_C1HWNCoC0, 25)                       \
  X(FORMAT_MD, 26)                              \
  X(FORMAT_NDHWC, 27)                           \
  X(FORMAT_FRACTAL_ZZ, 28)                      \
  X(FORMAT_FRACTAL_NZ, 29)                      \
  X(FORMAT_NCDHW, 30)                           \
  X(FORMAT_DHWCN, 31)                           \
  X(FORMAT_NDC1HWC0, 32)                        \
  X(FORMAT_FRACTAL_Z_3D, 33)                    \
  X(FORMAT_CN, 34)                              \
  X(FORMAT_NC, 35)                              \
  X(FORMAT_DHWNC, 36)                           \
  X(FORMAT_FRACTAL_Z_3D_TRANSPOSE, 37)          \
  X(FORMAT_FRACTAL_ZN_LSTM, 38)                 \
  X(FORMAT_FRACTAL_Z_G, 39)                     \
  X(FORMAT_RESERVED, 40)                        \
  X(FORMAT_ALL, 41)                             \
  X(FORMAT_NULL, 42)                            \
  X(FORMAT_ND_RNN_BIAS, 43)                     \
  X(FORMAT_FRACTAL_ZN_RNN, 44)                  \
  X(FORMAT_NYUV, 45)                            \
  X(FORMAT_NYUV_A, 46)                          \
  X(FORMAT_NCL, 47)                             \
  X(FORMAT_FRACTAL_Z_WINO, 48)                  \
  X(FORMAT_C1HWC0, 49)                          \
  X(FORMAT_FRACTAL_NZ_C0_16, 50)                \
  X(FORMAT_FRACTAL_NZ_C0_32, 51)                \
  X(FORMAT_FRACTAL_NZ_C0_2, 52)                 \
  X(FORMAT_FRACTAL_NZ_C0_4, 53)                 \
  X(FORMAT_FRACTAL_NZ_C0_8, 54)

#define ESGEN_C_DATA_TYPE(name, number, bits) C_##name = number,
#define ESGEN_C_FORMAT(name, number) C_##name = number,

/* The last members widen the enums, so that C++ can receive, and then refuse, any number that C passes. */
typedef enum { ESGEN_DATA_TYPES(ESGEN_C_DATA_TYPE) C_DT_MAX, ESGEN_ANY_DATA_TYPE = -0x7fffffff - 1 } C_DataType;
typedef enum {
  ESGEN_FORMATS(ESGEN_C_FORMAT) C_FORMAT_END,
  C_FORMAT_MAX = 0xff,
  ESGEN_ANY_FORMAT = -0x7fffffff - 1
} C_Format;

#undef ESGEN_C_DATA_TYPE
#undef ESGEN_C_FORMAT

#endif
