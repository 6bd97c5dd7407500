"""The target files that come with mirtool. A member that several of them have is stored once."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from mirtool.target.archive import MANIFEST, SHARED, Archive
from mirtool.target.writer import encode_json, zip_members

_NOT_COPIED = (MANIFEST, "common/dialect.json")
"""The dialect of a release is kept apart, so that it can be read without the tables."""
_WORTH_SHARING = 4096
"""Bytes. A smaller member saves too little to open a second file for it."""


def pack_bundles(files: Mapping[str, Path]) -> dict[str, bytes]:
    """By name, the content of each of these target files, and of the file that they share."""
    archives = {name: Archive(path) for name, path in files.items()}
    contents = {
        name: {
            member: archive.read(member)
            for member in archive.members()
            if member not in _NOT_COPIED
        }
        for name, archive in archives.items()
    }
    holders = Counter(content for each in contents.values() for content in set(each.values()))
    keys = {
        content: hashlib.sha256(content).hexdigest()[:12]
        for content, count in holders.items()
        if count > 1 and len(content) >= _WORTH_SHARING
    }
    packed = {SHARED: zip_members(sorted((key, content) for content, key in keys.items()))}
    for name, members in contents.items():
        shared = {member: keys[data] for member, data in sorted(members.items()) if data in keys}
        own = [(member, data) for member, data in sorted(members.items()) if data not in keys]
        manifest = {**archives[name].manifest, "shared": shared}
        packed[name] = zip_members([*own, (MANIFEST, encode_json(manifest))])
    return packed
