"""Setting some keys of `mirtool.toml`, with all else in it kept as it is."""

import json
import re
from collections.abc import Mapping

_STRINGS = (r'"""(?:\\.|[^\\])*?"""', r"'''.*?'''", r'"(?:\\.|[^"\\])*"', r"'[^']*'")
_VALUE = rf"[ \t]*=[ \t]*(?s:{'|'.join(_STRINGS)}|\+?\w+)"


def with_settings(text: str, values: Mapping[str, str | None]) -> str:
    """`text` with these keys set, or removed where the value is None."""
    newline = "\r\n" if "\r\n" in text else "\n"
    for key, value in values.items():
        line = "" if value is None else f"{key} = {json.dumps(value, ensure_ascii=False)}"
        found = re.search(rf"""(?m)(?:^|(?<=\ufeff))[ \t]*(["']?){key}\1{_VALUE}""", text)
        if found:
            before, after = text[: found.start()], text[found.end() :]
            text = before + line + (after if line else after.lstrip(" \t").removeprefix(newline))
        elif line:
            text += (newline if text and not text.endswith("\n") else "") + line + newline
    return text
