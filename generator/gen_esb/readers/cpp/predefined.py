"""What the compiler defines by itself. Generated code serves GCC and Clang, on Linux for x86-64 and for AArch64."""

from __future__ import annotations

import re
from collections.abc import Mapping

_ONES = "__linux__ __linux __gnu_linux__ __unix__ __unix __ELF__ __LP64__ _LP64 __STDC__ __STDC_HOSTED__ _GNU_SOURCE"
_SIZES = {"SHORT": 2, "INT": 4, "LONG": 8, "LONG_LONG": 8, "POINTER": 8, "SIZE_T": 8, "FLOAT": 4, "DOUBLE": 8}

# The same for all of them.
MACROS = {
    **dict.fromkeys(_ONES.split(), "1"),
    **{f"__SIZEOF_{name}__": str(size) for name, size in _SIZES.items()},
    "__cplusplus": "201703L",
    "__CHAR_BIT__": "8",
    "__INT_MAX__": "0x7fffffff",
    "__LONG_MAX__": "0x7fffffffffffffffL",
    "__ORDER_LITTLE_ENDIAN__": "1234",
    "__ORDER_BIG_ENDIAN__": "4321",
    "__BYTE_ORDER__": "__ORDER_LITTLE_ENDIAN__",
}
# Defined, with a value that the preprocessor works out where they are used.
COMPUTED = ("__LINE__", "__FILE__", "__COUNTER__", "__INCLUDE_LEVEL__")

_COMPILERS = [
    *({"__GNUC__": version, "__GNUG__": version} for version in range(7, 20)),
    {"__GNUC__": 4, "__GNUG__": 4, "__clang__": 1, "__llvm__": 1},
]
_PROCESSORS = [dict.fromkeys(("__x86_64__", "__x86_64", "__amd64__", "__amd64"), 1), {"__aarch64__": 1}]
_TARGETS = [compiler | processor for compiler in _COMPILERS for processor in _PROCESSORS]
TARGET_MACROS = frozenset().union(*_TARGETS)

# The families of macros that go with a compiler's release, its flags or its library.
UNKNOWABLE = re.compile(
    r"_GLIBCXX|_LIBCPP|_(?:POSIX|XOPEN|FORTIFY|STDC)_|__(?:has_|cpp_|clang_|GNUC_|GLIBC|GCC_|GXX_|STDC|ATOMIC_|SIZEOF_"
    r"|U?INT|S?CHAR|W(?:CHAR|INT)|SHRT|LONG|LLONG|SIZE_|PTRDIFF|SIG_ATOMIC|B?FLT|L?DBL|DEC|FLOAT|FP_|FINITE_MATH|ORDER_"
    r"|SSE|AVX|MMX|FXSR|ARM_|AARCH64|BIGGEST|OPTIMIZE|NO_INLINE|SANITIZE|EXCEPTIONS|DEPRECATED|(?i:pi[ce])__|VERSION__"
    r"|HAVE_SPECULATION|MEMORY_SCOPE|OPENCL_|OBJC_|CONSTANT_CFSTRINGS|PRAGMA_|\w+_PREFIX__|SEG_|seg_|code_model|k8|tune_"
    r"|STRICT_ANSI|BITINT|BOOL_|POINTER_|LITTLE_ENDIAN|NO_MATH|private_extern|CET__|SSP|USE_|LAHF|DATE__|TIME__|TIMESTAMP__|BASE_FILE__|FILE_NAME__)"
)
# Other systems and compilers, which no header of the user's claims to be.
FOREIGN = re.compile(r"_WIN(?:32|64)|_MSC_VER|__(?:APPLE|CYGWIN|MINGW|ANDROID|CUDA|CCE_|NPU_|i386|arm)")


def targets(defines: Mapping[str, str | None]) -> list[dict[str, int]]:
    """The macros of each compiler and processor that the user's own definitions leave possible."""
    possible = _TARGETS
    for name in TARGET_MACROS & defines.keys():
        fitting = [target for target in possible if str(target.get(name)) == str(defines[name])]
        possible = fitting or possible
    return possible
