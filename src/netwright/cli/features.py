"""`netwright features`."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from netwright.arrays import Doubles
from netwright.atomic import write_files
from netwright.cli.terminal import say, say_notes
from netwright.errors import InputError, counted, listed
from netwright.features.columns import given_curve, guessed_curves, order_notes
from netwright.features.images import greys
from netwright.features.settings import (
    LARGEST_SIDE,
    SMALLEST_SIDE,
    Extractor,
    learn,
    load_settings,
    settings_json,
)
from netwright.files.limits import check_shape
from netwright.files.options import Reading
from netwright.files.pictures import Picture, find_pictures, read_pixels
from netwright.files.reading import missing_codes, read_file
from netwright.files.writing import csv_pieces, with_plain_numbers
from netwright.notes import Note
from netwright.tables.cells import read_numbers, with_gaps, with_usual_spelling
from netwright.tables.kinds import guessed_kind
from netwright.tables.schema import Column
from netwright.tables.table import Kind, Table

Made = tuple[Table, dict[str, Doubles], list[Extractor]]  # the columns that are kept, the features, and their makers

_USUAL_SIDE = 64
_PIXELS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Choices:
    use: list[str]
    columns: list[str]
    target: list[str]
    points: int | None
    size: int | None

    def refuse(self, reason: str, *names: str) -> None:
        if given := [f"--{name}" for name in names if getattr(self, name) not in (None, [])]:
            raise InputError(f"{' and '.join(given)} can have no effect {reason}. Leave that out.")


def run_features(
    source: Path, reading: Reading, choices: Choices, settings: Path | None, out: Path | None, overwrite: bool
) -> None:
    source.stat()  # a wrong path is the first thing to report
    if out and out.is_dir():
        raise InputError(f"{out} is a folder. Give --out the name of a file, such as features.csv.")
    saved_to = out.with_suffix(".features.json") if out and not settings and _is_ordinary(out) else None
    for path in filter(Path.is_file, filter(None, (out, saved_to))):
        if any(map(path.samefile, filter(None, (source, settings)))):
            raise InputError(f"{path} is one of this command's inputs. Give --out another name.")
        if not overwrite:
            raise InputError(f"{path} exists. Give --out another name, or add --overwrite.")
    earlier = load_settings(settings) if settings else []
    if earlier:
        choices.refuse("with --settings", "use", "columns", "target", "points", "size")
        if bool(earlier[0].columns) == source.is_dir():
            raise InputError(f"{settings} is for {'a table' if source.is_dir() else 'a folder of images'}. Give one.")
    notes: list[Note] = []
    try:
        make = _from_images if source.is_dir() else _from_curves
        kept, features, extractors = make(source, reading, choices, earlier, notes)
    finally:
        say_notes(notes)
    pieces = csv_pieces(kept, features)
    if out is None:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
        return
    write_files({out: pieces} | ({saved_to: iter([settings_json(extractors)])} if saved_to else {}))
    say(f"Wrote {counted(len(kept), 'row')} of {counted(len(features), 'feature')} to {out}.")
    if saved_to:
        say(f"To treat new data alike, give --settings {saved_to}")


def _is_ordinary(path: Path) -> bool:
    """Nothing can be saved beside a device or a pipe."""
    return path.is_file() or not path.exists()


def _from_curves(path: Path, reading: Reading, choices: Choices, earlier: list[Extractor], notes: list[Note]) -> Made:
    choices.refuse("on a table", "size")
    expected = (*choices.target, *(name for one in earlier for name in one.columns))
    contents = read_file(path, replace(reading, expected=expected))
    notes += contents.notes
    table = with_usual_spelling(with_gaps(contents.sound, missing_codes(contents.sound, reading, notes)))
    if earlier:
        spans = [list(table.resolved(one.columns, notes).values()) for one in earlier]
    else:
        targets = list(table.resolved(choices.target, notes).values())
        spans = [given_curve(table, span, targets, notes) for span in choices.columns] or guessed_curves(table, targets)
    if not all(spans):
        raise InputError("--columns holds nothing but the target. Give it the curve's first and last columns.")
    features: dict[str, Doubles] = {}
    extractors = []
    for place, span in enumerate(spans):
        curves = np.column_stack([read_numbers(table, name) for name in span])
        own = earlier[place] if earlier else learn(curves, choices.use, span, choices.points)
        check_shape(path, len(table), len(features) + len(own.names))
        notes += _curve_notes(table, span, curves, own)
        prefix = f"curve{place + 1}_" if len(spans) > 1 else ""
        features |= {prefix + name: values for name, values in zip(own.names, own.transform(curves).T, strict=True)}
        extractors.append(own)
    kept = table.without([name for span in spans for name in span])
    if kept.names:
        notes.append(Note(f"Kept {listed(kept.names)}", "not part of a curve"))
    numbers = {name: Column(name, True) for name in kept.names if guessed_kind(kept, name)[0] is Kind.NUMBER}
    return with_plain_numbers(kept, numbers), features, extractors


def _curve_notes(table: Table, span: list[str], curves: Doubles, extractor: Extractor) -> list[Note]:
    decision = f"Took {span[0]!r} to {span[-1]!r} as a curve of {len(span):,} samples"
    notes = [Note(decision, f"its features are {listed(extractor.methods)}"), *order_notes(span)]
    some, every = np.isnan(curves).any(axis=1), np.isnan(curves).all(axis=1)
    if (rows := np.flatnonzero(some & ~every)).size:
        notes.append(Note(f"Bridged the gaps in {table.where(rows)}", "features need every sample", True))
    if (rows := np.flatnonzero(every)).size:
        notes.append(Note(f"Left the features empty in {table.where(rows)}", "there is no sample", True))
    return notes


def _from_images(folder: Path, reading: Reading, choices: Choices, earlier: list[Extractor], notes: list[Note]) -> Made:
    choices.refuse("on images", "columns", "target", "points")
    reading.refuse(folder, "a folder", "sheet", "encoding", "separator", "header", "decimal", "date_order")
    if choices.size is not None and not SMALLEST_SIDE <= choices.size <= LARGEST_SIDE:
        raise InputError(f"--size must be from {SMALLEST_SIDE} to {LARGEST_SIDE}, not {choices.size}.")
    pictures, skipped = find_pictures(folder)
    notes += skipped
    usual = int(np.clip(np.median([one.shorter_side for one in pictures]), SMALLEST_SIDE, _USUAL_SIDE))
    blank = np.zeros((1, choices.size or usual, choices.size or usual, 3 if any(p.coloured for p in pictures) else 1))
    extractor = earlier[0] if earlier else learn(blank, choices.use)
    side, _, channels = extractor.shape
    read: list[Picture] = []
    blocks, step = [], _PIXELS_AT_ONCE // side**2
    for first in range(0, len(pictures), step):
        found = {one: read_pixels(one.path, side) for one in pictures[first : first + step]}
        if sound := {one: pixels for one, pixels in found.items() if pixels is not None}:
            stack = np.stack(list(sound.values()))
            blocks.append(extractor.transform(stack if channels == 3 else greys(stack)[..., None]))
            read += sound
    if damaged := sorted({one.name for one in pictures} - {one.name for one in read}):
        notes.append(Note(f"Skipped {listed(damaged, 5)}", "damaged, or cut short", True))
    if not read:
        raise InputError(f"Every image in {folder} is damaged. Copy them again.")
    decision = f"Read {counted(len(read), 'image')} at {side} × {side} pixels"
    notes.append(Note(decision, f"their features are {listed(extractor.methods)}"))
    columns = {"file": pl.Series([one.name for one in read])}
    if labels := sorted({one.label for one in read if one.label}):
        columns["class"] = pl.Series([one.label for one in read], dtype=pl.String)
        notes.append(Note(f"Put {listed(labels)} in the column 'class'", "those are the sub-folders"))
        if inner := sorted({one.name.split("/")[1] for one in read if one.name.count("/") > 1}):
            reason = f"if those are the classes, give one sub-folder at a time, such as {folder / labels[0]}"
            notes.append(Note(f"Did not take the deeper folders {listed(inner, 5)} for classes", reason, True))
        if all(label.isdigit() for label in labels):
            notes.append(Note("Give fit --task classification", "it may take numbered classes for amounts"))
    kept = Table(list(columns), list(columns.values()), np.arange(len(read)))
    return kept, dict(zip(extractor.names, np.vstack(blocks).T, strict=True)), [extractor]
