"""A folder as a data set: which files are its shards, and what goes with them into a new one."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from unseen.data.files import File, extension, file_format
from unseen.data.sources.card import CARD, choose_config, recount, updated_card
from unseen.data.sources.shards import TABLES, Shard, split_named, usual_name, without_split_folders
from unseen.errors import InputError

_STATE, _SPLIT_LIST = "state.json", "dataset_dict.json"
_INFO, _INFOS = "dataset_info.json", "dataset_infos.json"
_MAPPING = re.compile(r"(.*\.)?mapping\.json")


def visible_files(folder: Path) -> list[Path]:
    """The files in and below a folder, in order, apart from hidden ones."""
    return [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]


def is_saved_dataset(folder: Path) -> bool:
    """Whether `save_to_disk` wrote this folder."""
    return (folder / _SPLIT_LIST).is_file() or all(
        (folder / name).is_file() for name in (_STATE, _INFO)
    )


def is_table(path: Path) -> bool:
    """Whether a file in a folder is named as data. A `.txt` file is not."""
    aside = path.name in (_STATE, _SPLIT_LIST, _INFO, _INFOS) or _MAPPING.fullmatch(path.name)
    return file_format(path) in TABLES and ".txt" not in extension(path).lower() and not aside


def folder_shards(folder: Path, config: str | None = None) -> list[Shard]:
    """The shards of one configuration, if the folder's card lists any, and else all its shards."""
    _, listed = choose_config(folder, config)
    if not listed or is_saved_dataset(folder):
        return every_shard(folder)
    return [
        Shard(shard.source, shard.place, listed[shard.place] or shard.split)
        for shard in every_shard(folder)
        if shard.place in listed
    ]


def every_shard(folder: Path) -> list[Shard]:
    """The shards in a folder, whatever its card says. Their paths name their splits."""
    if not is_saved_dataset(folder):
        places = (file.relative_to(folder) for file in visible_files(folder) if is_table(file))
        return [Shard(folder / place, place, split_named(place)) for place in places]
    try:
        splits = _json(folder / _SPLIT_LIST)["splits"] if (folder / _SPLIT_LIST).exists() else [""]
        places = (
            Path(Path(split).name, Path(file["filename"]).name)
            for split in splits
            for file in _json(folder / split / _STATE)["_data_files"]
        )
        return [Shard(folder / place, place, place.parent.name) for place in places]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder} is a damaged data set ({error}). Save it again.") from None


def _json(path: Path) -> Any:
    return json.loads(File(path).content())


def new_folder(
    folder: Path,
    config: str | None,
    written: Mapping[Shard, tuple[bytes | Path, int]],
    *,
    alone: bool,
) -> dict[Path, bytes | Path]:
    """The files of a copy of `folder`, by their paths within it.

    `written` has the new content of some shards, and the number of rows in each. A shard with none
    is left out. Every other file is copied, and those that describe the data are brought up to
    date. With `alone`, the other tables, and the files of other splits, are left out. The tables
    then leave any folder that is named for their split, as `datasets` reads test/train as both.
    """
    files = {shard.place: content for shard, (content, rows) in written.items() if rows}
    counts: Counter[str] = Counter()
    for shard, (_, rows) in written.items():
        for split in {shard.split, usual_name(shard.split)}:
            counts[split] += rows
    replaced, name = {shard.place for shard in written}, choose_config(folder, config)[0]
    for file in visible_files(folder):
        place = file.relative_to(folder)
        split = split_named(place.parent / "_")
        is_of_other_rows = is_table(file) or (split != "" and split not in counts)
        if place in replaced or (alone and is_of_other_rows):
            continue
        if place == Path(CARD):
            files[place] = updated_card(File(file).content(), name, counts, alone=alone)
        elif file.name in (_INFO, _INFOS):
            files[place] = _recounted(file, name, counts, alone=alone)
        elif file.name == _STATE and place.parent in {each.parent for each in replaced}:
            own = {
                at: files[at] for at in sorted(replaced & files.keys()) if at.parent == place.parent
            }
            files[place] = _with_shards(file, own) if is_saved_dataset(folder) else file
        else:
            files[place] = file
    if not alone or is_saved_dataset(folder):
        return files
    homes = {place.parent for place in replaced} - {Path()}
    moved = {at: without_split_folders(at) for at in files if not homes.isdisjoint(at.parents)}
    if len(placed := {moved.get(at, at): each for at, each in files.items()}) < len(files):
        raise InputError(
            f"{folder} has files of one name in and beside the folders of its split. Rename one."
        )
    return placed


def _recounted(
    file: Path, config: str | None, counts: Mapping[str, int], *, alone: bool
) -> bytes | Path:
    """A description in JSON, with the new counts of rows. One of another shape is copied."""
    try:
        document = _json(file)
        if file.name == _INFOS:
            infos = [info for name, info in document.items() if config in (None, name)]
        else:
            infos = [document]
        for info in infos:
            recount(info, counts, alone=alone)
    except (ValueError, AttributeError):
        return file
    return file if document == _json(file) else json.dumps(document, indent=2).encode()


def _with_shards(state: Path, shards: Mapping[Path, bytes | Path]) -> bytes:
    """The `state.json` of a saved data set that has these shards."""
    # With the old fingerprint, `datasets` would reuse what it had cached for the old rows.
    digest = hashlib.sha256()
    for content in shards.values():
        digest.update(content if isinstance(content, bytes) else File(content).content())
    files = [{"filename": place.name} for place in shards]
    new = {"_data_files": files, "_fingerprint": digest.hexdigest()[:16]}
    return json.dumps(_json(state) | new, indent=2).encode()
