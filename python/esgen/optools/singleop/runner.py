"""Compiles cases with several atc processes, and believes the files that they write rather than their status."""

from __future__ import annotations

import hashlib
import json
import math
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum
from os import PathLike
from pathlib import Path

from esgen.optools.singleop.atc_json import to_json
from esgen.optools.singleop.case import Case, without_repeats
from esgen.optools.singleop.toolkit import Soc, Toolkit
from gen_esb.diagnostics import InputError
from gen_esb.output import check_derived, write_atomically, write_if_changed

DEFAULT_TIMEOUT = 600.0
MAX_BATCH = 16  # atc is slow to start, so each process takes several cases.
_POLL_SECONDS = 0.05
_ATC_FAILURE = 255
_MESSAGE_LINES = 8
_OWN_OPTIONS = re.compile(r"--?(singleop|output|soc_version|aicore_num)(=.*)?")
_REFUSED_OPTIONS = re.compile(r"--?((framework|insert_op_conf)(=.*)?|(mode|display_model_info)(=(?!0$).*)?)")


class Status(Enum):
    """The ways in which compiling a case can end."""

    COMPILED = "compiled"
    UP_TO_DATE = "up to date"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Result:
    """How compiling one case went."""

    case: Case
    status: Status
    path: Path  # The model, or all that atc printed when it failed, or the file that is in the way.
    message: str = ""


def default_jobs() -> int:
    """atc starts workers of its own, and takes much memory."""
    return max(1, min(8, len(os.sched_getaffinity(0)) // 2))


def compile_cases(
    cases: Iterable[Case],
    output: str | PathLike[str],
    soc: Soc | str,
    *,
    toolkit: Toolkit | None = None,
    cores: int | None = None,
    atc_options: Sequence[str] = (),
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    force: bool = False,
    progress: bool | None = None,
) -> list[Result]:
    """Writes `<output>/<name>.om` for each case, and returns a result for each in their order.

    `timeout` is in seconds for one case. `progress` shows a bar; by default it does so on a terminal.
    """
    from tqdm import tqdm  # Slow to import, and only compiling needs it.

    toolkit = toolkit or Toolkit.find()
    soc = toolkit.soc(soc) if isinstance(soc, str) else soc
    jobs = default_jobs() if jobs is None else jobs
    if jobs < 1 or not timeout > 0:
        raise InputError("the number of jobs and the time limit must be above 0")
    command = [str(toolkit.atc), *_options(soc, cores, atc_options)]
    cases = without_repeats(cases)
    store = _Store(Path(output), json.dumps([command[1:], toolkit.fingerprint()]))

    results = {case.name: result for case in cases if not force and (result := store.find(case))}
    results |= {case.name: result for case in cases if case.name not in results and (result := store.refusal(case))}
    pending = [case for case in cases if case.name not in results]
    hidden = None if progress is None else not progress
    bar = tqdm(desc=soc.name, total=len(cases), initial=len(results), unit="op", disable=hidden, leave=False)
    with bar, _interrupt_on_termination():

        def report(result: Result) -> None:
            results[result.case.name] = result
            bar.update()

        _run_all(pending, command, store, jobs, timeout, report)
    return [results[case.name] for case in cases]


@contextmanager
def _interrupt_on_termination() -> Iterator[None]:
    """atc runs in sessions of its own, so a signal that ended this process at once would leave it running."""
    fatal = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) is signal.SIG_DFL]
    numbers = fatal if threading.current_thread() is threading.main_thread() else []
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _options(soc: Soc, cores: int | None, atc_options: Sequence[str]) -> list[str]:
    for option in atc_options:
        if _OWN_OPTIONS.fullmatch(option):
            raise InputError(f"ESGen sets atc's {option.partition('=')[0]} itself")
        if _REFUSED_OPTIONS.fullmatch(option):
            raise InputError(f"atc refuses {option} together with --singleop")
    if cores is not None and not 1 <= cores <= soc.ai_cores:
        raise InputError(f"{soc.name} has {soc.ai_cores} AI cores, so it cannot use {cores}")
    return [f"--soc_version={soc.name}", *([f"--aicore_num={cores}"] if cores else []), *atc_options]


def _run_all(
    cases: list[Case], command: list[str], store: _Store, jobs: int, timeout: float, report: Callable[[Result], None]
) -> None:
    cases = sorted(cases, key=lambda case: case.fuzzy)  # The order of the JSON.
    size = max(1, min(MAX_BATCH, math.ceil(len(cases) / jobs)))
    queue = deque(cases[start : start + size] for start in range(0, len(cases), size))
    running: list[_AtcRun] = []
    try:
        while queue or running:
            while queue and len(running) < jobs:
                running.append(_AtcRun(queue.popleft()))
                running[-1].start(command)
            time.sleep(_POLL_SECONDS)
            for run in list(running):
                ended = run.has_ended(timeout)
                for case, model in run.take_whole_models():
                    report(store.add(case, model.read_bytes()))
                if not ended:
                    continue
                for case in run.without_model.values():
                    if len(run.cases) > 1:  # Alone, it gets a message and a time limit of its own.
                        queue.append([case])
                    else:
                        report(store.add_failure(case, run.log.read_bytes(), run.failure(timeout)))
                run.close()
                running.remove(run)
    finally:
        for run in running:
            run.close()


class _AtcRun:
    """One atc process in a folder of its own, where any model is fresh and kernel_meta is not shared."""

    def __init__(self, cases: list[Case]) -> None:
        self.cases = cases
        self.without_model = {case.name: case for case in cases}
        self._folder = tempfile.TemporaryDirectory(prefix="esgen-atc-", ignore_cleanup_errors=True)
        self._models = Path(self._folder.name, "models")
        self.log = Path(self._folder.name, "atc.log")
        self._process: subprocess.Popen[bytes] | None = None
        self._status: int | None = None  # Stays None if we had to stop it.
        self._files: dict[str, Path] = {}
        self._last_progress = time.monotonic()

    def start(self, command: list[str]) -> None:
        self._models.mkdir()
        Path(self._folder.name, "ops.json").write_text(to_json(self.cases), encoding="utf-8")
        with self.log.open("wb") as log:
            self._process = subprocess.Popen(
                [command[0], "--singleop=ops.json", f"--output={self._models.name}", *command[1:]],
                cwd=self._folder.name,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # atc is a script over a program with workers; they must all stop.
            )

    def has_ended(self, timeout: float) -> bool:
        assert self._process
        self._status = self._process.poll()
        files = {path.name: path for path in self._models.iterdir()}
        if len(files) > len(self._files):
            self._last_progress = time.monotonic()
        self._files = files
        if self._status is None and time.monotonic() - self._last_progress < timeout:
            return False
        self._stop()
        return True

    def take_whole_models(self) -> list[tuple[Case, Path]]:
        models = [(case, path) for case in self.without_model.values() if (path := self._model(case))]
        if self._status == _ATC_FAILURE:  # The status is that of the last case alone.
            models = [(case, path) for case, path in models if case is not self.cases[-1]]
        elif self._status != 0:  # It may be writing the newest, or have died while it did.
            models = models[:-1]
        for case, _ in models:
            del self.without_model[case.name]
        return models

    def _model(self, case: Case) -> Path | None:
        """atc may add the host's system to the name."""
        paths = (self._files.get(f"{case.name}{host}.om") for host in ("", "_linux_x86_64", "_linux_aarch64"))
        return next((path for path in paths if path and path.is_file() and path.stat().st_size), None)

    def failure(self, timeout: float) -> str:
        if self._status is None:
            cause = f"atc was stopped after {timeout:g} s"
        elif self._status < 0:
            cause = f"atc was killed by signal {-self._status}"
        else:
            cause = f"atc exited with status {self._status}" + ("" if self._status else " but wrote no model")
        lines = [line.rstrip() for line in self.log.read_text("utf-8", "replace").splitlines() if line.strip()]
        first_error = next((n for n, line in enumerate(lines) if re.search(r"\bE[0-9A-Z]\d{4}\b", line)), None)
        shown = lines[-_MESSAGE_LINES:] if first_error is None else lines[first_error:][:_MESSAGE_LINES]
        return "\n".join([cause, *shown])

    def _stop(self) -> None:
        if process := self._process:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            self._process = None

    def close(self) -> None:
        self._stop()
        self._folder.cleanup()


class _Store:
    """The output folder. Beside the models, a stamp for each tells what it was compiled from, and a
    receipt for each model or log that it is ours to replace.
    """

    def __init__(self, folder: Path, settings: str) -> None:
        self._folder = folder
        self._stamps = folder / ".esgen"
        self._receipts = self._stamps / "+receipts"  # No case has that name.
        self._settings = hashlib.sha256(settings.encode()).digest()
        self._stamps.mkdir(parents=True, exist_ok=True)

    def find(self, case: Case) -> Result | None:
        model, stamp = self._folder / f"{case.name}.om", self._stamps / case.name
        if model.is_file() and stamp.is_file() and stamp.read_bytes() == self._stamp(case, model.read_bytes()):
            return Result(case, Status.UP_TO_DATE, model)
        return None

    def refusal(self, case: Case) -> Result | None:
        path = self._folder / f"{case.name}.om"
        try:
            check_derived(path, self._is_ours)
        except InputError as error:
            return Result(case, Status.FAILED, path, f"{path} {error.cause}")
        return None

    def add(self, case: Case, model: bytes) -> Result:
        path = self._folder / f"{case.name}.om"
        self._write(path, model)
        write_atomically(self._stamps / case.name, self._stamp(case, model))
        for stale in self._log(case), self._receipts / self._log(case).name:
            stale.unlink(missing_ok=True)
        return Result(case, Status.COMPILED, path)

    def add_failure(self, case: Case, log: bytes, message: str) -> Result:
        self._write(self._log(case), log)
        return Result(case, Status.FAILED, self._log(case), message)

    def _write(self, path: Path, data: bytes) -> None:
        write_if_changed(self._receipts / path.name, b"")  # First, so that a run may be killed in between.
        write_atomically(path, data)

    def _is_ours(self, path: Path) -> bool:
        return (self._receipts / path.name).exists() or (path.suffix == ".om" and (self._stamps / path.stem).exists())

    def _log(self, case: Case) -> Path:
        """Beside the models, unless another file has its name there."""
        path = self._folder / f"{case.name}.atc.log"
        return self._stamps / f"+{path.name}" if os.path.lexists(path) and not self._is_ours(path) else path

    def _stamp(self, case: Case, model: bytes) -> bytes:
        return hashlib.sha256(self._settings + to_json([case]).encode() + model).hexdigest().encode()
