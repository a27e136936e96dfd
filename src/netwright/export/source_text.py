"""Names, text and numbers as they may stand in a generated program."""

import json
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

import jinja2
import numpy as np

from netwright import __version__
from netwright.export.seal import UNSEALED

SIGNATURE = f"Exported by Netwright {__version__}"

_LINE = 116
_SIGNS = {"<": "lt", ">": "gt", "+": "plus", "-": "minus"}


@dataclass(frozen=True)
class Export:
    """The files written, and what a user should know of them."""

    files: dict[Path, bytes] = field(repr=False)
    summary: str

    def __str__(self) -> str:
        return self.summary


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(  # for programs, not pages: each exporter quotes text for its own language
        loader=jinja2.PackageLoader("netwright.export"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        comment_start_string="{##",
    )


def rendered(template: str, **values: Any) -> str:
    signature = f"{SIGNATURE} ({UNSEALED})"
    return _templates().get_template(f"{template}.jinja").render(values, signature=signature, quoted=quoted)


def quoted(text: object) -> str:
    """As JSON, on one line, with nothing invisible and nothing that ends a script in a page. Safe in a line comment."""
    literal = json.dumps(text, ensure_ascii=False).replace("</", "<\\/").replace("<!", "\\u003c!")
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in literal)


def identifiers(names: Sequence[object], stand_in: str, reserved: Container[str] = ()) -> list[str]:
    """A distinct name for each in lower-case ASCII. One with none of that gets `stand_in` and its number."""
    words = [_word(str(name)) or f"{stand_in}{number}" for number, name in enumerate(names, 1)]
    words = [f"{stand_in}_{word}" if word[0].isdigit() else word for word in words]
    taken: set[str] = set()
    for place in sorted(range(len(words)), key=lambda place: words[place] != names[place]):  # one that fits stays
        while words[place] in taken or words[place] in reserved:
            words[place] += f"_{place + 1}"
        taken.add(words[place])
    return words


def _word(name: str) -> str:
    plain = re.sub(r"[\u0300-\u036f]", "", normalize("NFKD", name)).casefold()
    plain = re.sub(r"[<>+]|(?<![\w ])-|-$", lambda sign: f" {_SIGNS[sign[0]]} ", plain)
    return re.sub(r"[^a-z0-9]+", "_", plain).strip("_")[:48].rstrip("_")


def is_single(values: np.ndarray) -> bool:
    """Whether single precision holds them exactly, as it does trained weights."""
    with np.errstate(over="ignore"):
        return bool(values.dtype.kind == "f" and (values.astype(np.float32) == values).all())


def numerals(values: np.ndarray, infinity: str = "INFINITY") -> list[str]:
    """The shortest that read back exactly in the array's own precision."""
    texts = [str(value) for value in (values.ravel() if values.dtype == np.float32 else values.ravel().tolist())]
    return texts if np.isfinite(values).all() else [text.replace("inf", infinity) for text in texts]


def wrapped(items: Sequence[str], indent: int = 4, ending: str = "") -> str:
    """With commas between, on lines of a readable length."""
    count = max((_LINE - indent) // (max(map(len, items), default=0) + 2), 1)
    return f",{ending}\n{' ' * indent}".join(", ".join(items[at : at + count]) for at in range(0, len(items), count))
