"""Writing users' files. Every command follows one rule, as do the saves of `csrc/portable/io`.

1. An input is never replaced or removed.
2. The file that the user names as the output is replaced; if it is of a kind that people edit, only on request.
3. Any other file is replaced or removed only if a generator wrote it.
4. A file changes in one step, so a failed or killed run leaves the old one whole.
5. Weights and constants lie in a folder beside the real file, are named after their contents, and never change.
6. A write removes the temporary files that killed runs left beside it.
"""

from gen_esb.output.atomic import real_file, replacing, scratch_folder, write_atomically, write_if_changed
from gen_esb.output.ownership import NOTICE, check_derived, check_edited, check_named, has_notice

__all__ = [
    "NOTICE",
    "check_derived",
    "check_edited",
    "check_named",
    "has_notice",
    "real_file",
    "replacing",
    "scratch_folder",
    "write_atomically",
    "write_if_changed",
]
