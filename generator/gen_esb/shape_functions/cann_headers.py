"""The names under which vendors include CANN's headers, and the header of ours that each one leads to."""

from __future__ import annotations

from pathlib import Path

from gen_esb.output import write_if_changed
from gen_esb.resources import share_dir

PROJECTS_OWN = "log/log.h"
_RUNTIME = ("exe_graph/runtime/", "runtime/", "external/exe_graph/runtime/")
_OP_HOST = ("", "op_host/", "op_common/op_host/")

# Our header, the folders of CANN's, and their names. The prelude is included before every file.
_GROUPS = (
    ("", _RUNTIME, "shape storage_shape storage_format tensor runtime_tensor range continuous_vector runtime_attrs"),
    ("", _RUNTIME, "infer_shape_context infer_datatype_context infer_shape_range_context extended_kernel_context"),
    ("", _RUNTIME, "tiling_context tiling_parse_context tiling_data kernel_context compute_node_info"),
    ("", ("register/", "external/register/"), "op_impl_registry"),
    ("", _OP_HOST, "util/opbase_export"),
    ("", ("", "op_common/"), "log/error_code"),
    ("gert/op_def.h", ("register/",), "op_def op_def_registry"),
    ("gert/log.h", ("", "op_common/"), "log/log"),
    ("gert/slog.h", ("", "toolchain/"), "slog"),
    ("gert/slog.h", ("", "base/"), "alog_pub dlog_pub err_msg"),
    ("gert/slog.h", ("", "common/util/"), "error_manager/error_manager"),
    ("gert/slog.h", ("acl/",), "acl_base"),
    ("gert/math_util.h", _OP_HOST, "util/math_util util/fp16"),
    ("gert/shape_util.h", _OP_HOST, "util/shape_util infershape_elewise_util infershape_broadcast_util"),
    ("gert/value_util.h", _OP_HOST, "util/const_util infershape_reduce_util"),
    ("gert/tiling.h", ("",), "register/tilingdata_base tiling/tiling_api"),
    ("gert/tiling.h", ("", "tiling/"), "platform/platform_ascendc"),
)
_FORWARDS = {
    f"{folder}{name}.h": ours for ours, folders, names in _GROUPS for folder in folders for name in names.split()
}


def write_forwarding_headers(before: Path, after: Path) -> None:
    """As in CANN's build, these hide a project's headers of the same name. Only its `log/log.h` is searched earlier."""
    for name, ours in _FORWARDS.items():
        path = (after if name == PROJECTS_OWN else before) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write_if_changed(path, f'#include "{ours}"\n'.encode() if ours else b"")


def include_dirs() -> list[Path]:
    """Our headers, and those that shape functions share with passes and with the graph API."""
    folders = ("shape_functions/include", "portable/passes/include", "portable/include", "common")
    return [share_dir() / "csrc" / folder for folder in folders]


def is_provided(header: str) -> bool:
    return header in _FORWARDS or any((folder / header).is_file() for folder in include_dirs())
