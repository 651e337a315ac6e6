"""Find each record's image and class in the truth: by name where both sides have one, and otherwise by id."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import Message, listing
from compare_auc.inputs.boxes.box_records import Records

type Key = tuple[str, ...]

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")


def parse_file_name(name: Any) -> Key:
    """Split a path, without its extension. Leading zeros go, since ultralytics writes 0042.jpg as id 42."""
    *directories, base = re.split(r"[/\\]+", str(name).strip())
    stem = base.rpartition(".")[0] if base.lower().endswith((*IMAGE_SUFFIXES, ".txt")) else base
    return *(part for part in directories if part != "."), stem.lstrip("0") if stem.isdecimal() else stem


def parse_class_name(name: Any) -> Key:
    return (str(name).strip().casefold().replace("_", " "),)


@dataclass(frozen=True, eq=False)
class Catalog:
    """The truth's images or classes."""

    id_field: str
    name_field: str
    parse_name: Callable[[Any], Key]
    ids: pd.Index
    names: Mapping[Any, Any]  # by id; empty if the truth has no names
    remedy: Message  # for a record that is not listed

    @cached_property
    def _keys(self) -> list[Key]:
        return [self.parse_name(self.names.get(own, own)) for own in self.ids]

    @cached_property
    def _indices_by_suffix(self) -> dict[Key, list[int]]:
        indices = defaultdict(list)
        for index, key in enumerate(self._keys):
            for start in range(len(key)):
                indices[key[start:]].append(index)
        return dict(indices)

    def _resolve_key(self, key: Key, id_index: int) -> int:
        """Return the index of the one entry whose key ends with `key` or is a suffix of it, or else -1."""
        if id_index >= 0 and self._keys[id_index][-len(key) :] == key:
            return id_index
        suffixes = [key[start:] for start in range(len(key))]
        exact = (
            [index for index in self._indices_by_suffix.get(suffix, []) if self._keys[index] == suffix]
            for suffix in suffixes
        )
        candidates = next(filter(None, exact), self._indices_by_suffix.get(key, []))
        if not candidates and id_index >= 0:  # the id stands for the same file elsewhere, or an unnamed entry
            is_compatible = self._keys[id_index][-1] == key[-1] or self.ids[id_index] not in self.names
            return id_index if is_compatible else -1
        return candidates[0] if len(candidates) == 1 else -1

    def find_indices(self, records: Records) -> Array:
        """Return the index in `ids` for each record."""
        ids = records.ids(self.id_field)
        indices = self.ids.get_indexer(ids)
        if self.names and self.name_field in records.fields:
            self._match_names(records, indices)
        records.refuse(
            indices < 0,
            lambda i: (
                t"has the {self.id_field} {listing([ids[i]])}, which is not among the truth's:"
                t" {listing(self.ids, 3)}. {self.remedy}"
            ),
        )
        return indices

    def _match_names(self, records: Records, indices: Array) -> None:
        """Overwrite `indices`, which were found by id, for the records that have a name."""
        codes, names = pd.factorize(records.get_keys(self.name_field))
        keys = [self.parse_name(name) for name in names]
        named = codes >= 0
        inverse, pairs = pd.factorize((indices[named] + 1) * len(names) + codes[named])
        resolved = [self._resolve_key(keys[pair % len(names)], pair // len(names) - 1) for pair in pairs]
        first_keys: dict[int, Key] = {}
        for number, (index, pair) in enumerate(zip(resolved, pairs, strict=True)):
            if first_keys.setdefault(index, keys[pair % len(names)]) != keys[pair % len(names)]:
                resolved[number] = -1  # two distinct names are never merged
        indices[named] = np.array(resolved, np.int64)[inverse]
        records.refuse(
            named & (indices < 0),
            lambda i: (
                t"has the {self.id_field} {listing([records.ids(self.id_field)[i]])} and the"
                t" {self.name_field} {listing([names[codes[i]]])}, which does not match one to one with the"
                t" truth's names: {listing(self.names.values(), 3)}. Use the same names on both sides."
                t" {self.remedy}"
            ),
        )
