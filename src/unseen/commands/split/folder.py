"""The folder that a split is written to. It never holds the files of two splits."""

from collections.abc import Sequence
from pathlib import Path

from unseen.data.files import File, extension
from unseen.data.records import Records
from unseen.data.sources.folder import is_table, visible_files
from unseen.data.writing import Contents, check_outputs, check_written_here, write_checked
from unseen.errors import InputError
from unseen.names.renaming.mapping import OPENING

_PARTS = ("train", "test", "unplaced")


class SplitFolder:
    """The output folder of a split. `files` has the paths to write, by their role.

    The paths are checked on construction, before any slow work.
    """

    def __init__(
        self, out: Path, records: Records, parts: Sequence[str], inputs: Sequence[Path], force: bool
    ) -> None:
        self._out, self._records, self._inputs, self._force = out, records, inputs, force
        self.files = {part: out / f"{part}{records.extension}" for part in parts}
        for path in self.files.values():
            records.check_output(path)
        self.files["symbols"] = out / "symbols.toml"
        if "unplaced" not in parts:
            self.files["mapping"] = out / "mapping.json"
        check_outputs([path for path in self.files.values() if path.suffix], inputs)
        obsolete = self._obsolete()
        if not force:
            check_written_here([*self.files.values(), *obsolete], self.files["symbols"])

    def write(self, contents: Contents) -> None:
        """Write these files, and remove what an earlier split left."""
        receipt, obsolete = self.files["symbols"], self._obsolete()
        write_checked(contents, (), self._inputs, receipt, obsolete, force=self._force)

    def _obsolete(self) -> list[Path]:
        """The files of an earlier split in this folder that the new split will not overwrite.

        They are its mapping or its unplaced rows. Any other leftover raises `InputError`.
        """
        if not self.files["symbols"].is_file():
            return []
        left = [
            path
            for path in self._out.iterdir()
            if path not in self.files.values()
            and path.name.removesuffix(extension(path)) in (*_PARTS, "mapping")
            and (path.is_dir() or is_table(path) or path.name == "mapping.json")
        ]
        for path in left:
            ours = path.name == f"unplaced{self._records.extension}" or (
                path.name == "mapping.json" and File(path).head(len(OPENING)) == OPENING
            )
            if not ours or any(path.samefile(each) for each in self._inputs if each.exists()):
                raise InputError(
                    f"{self._out} holds another split, and its {path.name} would stand beside the "
                    "new one. Name another folder with `out`, or move that file."
                )
        return [
            file for path in left for file in (visible_files(path) if path.is_dir() else [path])
        ]
