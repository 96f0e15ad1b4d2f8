"""An output folder that knows which of its files Muster wrote."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from muster.files.claims import require_inputs_untouched, require_paths_free
from muster.files.writing import write_atomic

LEDGER = ".muster-files"
ENTRY = re.compile(r"^([0-9a-f]{64})  (.+)$", re.MULTILINE)  # one line, in the format of `sha256sum`


class OutputFolder:
    """A folder in which Muster replaces or removes only its own files.

    A file is Muster's own while its name and checksum are listed in `.muster-files`.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._ledger = path, path / LEDGER
        listed = self._ledger.read_text(encoding="utf-8", errors="replace") if self._ledger.exists() else ""
        self._entries = set(ENTRY.findall(listed))

    def claim(self, names: Iterable[str], inputs: Iterable[Path], clearing: Iterable[str] = ()) -> None:
        """Raises at once any error that would come from writing these files after `clear(clearing)`."""
        wanted = list(names)
        require_inputs_untouched((self.path / name for name in (*wanted, *self._own_in(clearing))), inputs)
        require_paths_free(self.path / name for name in wanted if not self._owns(name))

    def write(self, name: str, content: str | bytes) -> None:
        path, data = self.path / name, content.encode() if isinstance(content, str) else content
        is_own = self._owns(name)
        if not is_own:
            require_paths_free([path])
        self.path.mkdir(parents=True, exist_ok=True)
        # The entry is written first, so that after a crash the file is known with either content.
        self._entries.add((_checksum(data), name))
        with self._ledger.open("a", encoding="utf-8") as ledger:
            ledger.write(f"{_checksum(data)}  {name}\n")
        write_atomic(path, data, replace=is_own)

    def clear(self, subfolders: Iterable[str]) -> None:
        """Removes Muster's own files from these subfolders, and the folders that this leaves empty."""
        for name in self._own_in(subfolders):
            (self.path / name).unlink()
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):
                    (self.path / parent).rmdir()
        self._entries = {entry for entry in self._entries if (self.path / entry[1]).exists()}
        self._save_ledger()

    def _owns(self, name: str) -> bool:
        path = self.path / name
        return path.is_file() and not path.is_symlink() and (_checksum(path.read_bytes()), name) in self._entries

    def _own_in(self, subfolders: Iterable[str]) -> list[str]:
        found = (path for subfolder in subfolders for path in (self.path / subfolder).rglob("*"))
        return [name for path in found if self._owns(name := path.relative_to(self.path).as_posix())]

    def _save_ledger(self) -> None:
        write_atomic(self._ledger, "".join(f"{checksum}  {name}\n" for checksum, name in sorted(self._entries)))


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
