"""A term as a reader sees it. Plain text and LaTeX differ only in how they spell the pieces."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from netwright.arrays import Doubles
from netwright.export.plan import Plan
from netwright.export.source_text import quoted
from netwright.export.terms import Formulas, Term

MEANINGS = {
    "fill": "fill(x, v) is x, or v if x is blank.",
    "blank": "blank(x) is 1 if x is blank, and otherwise 0.",
    "case": "case(c, ...) is the number beside the category c; new stands for one that training did not see.",
    "clip": "clip(x, a, b) is x, but at least a and at most b.",
    "softclip": "softclip(x) = x / sqrt(1 + x^2 / 9)",
    "logistic": "logistic(x) = 1 / (1 + exp(-x))",
    "relu": "relu(x) = max(x, 0)",
    "silu": "silu(x) = x / (1 + exp(-x))",
    "ln": "ln(x) is the natural logarithm, of 1e-300 if x is less.",
    "sin": "sin(x) takes radians.",
    "sign": "sign(x) is 1 if x is above 0, and otherwise -1.",
    "power": "power(x, p) is the size of x to the power p, with the sign of x.",
    "deviation": "deviation(...) is the root mean square distance of the values from their mean.",
    "curve": "curve(x, C, k) joins the points (knot, column k) of table C with straight lines, and reads them at x.",
    "beyond": "beyond(x, a, b) is 1 if x is below a or above b, and otherwise, or if x is blank, 0.",
    "any": "any(...) is 1 if any of the values is, and otherwise 0.",
    "best": "best(...) is the class beside the highest value; of equal ones, the first.",
    "unless": "unless(u, a, b) is a if u is 1, and otherwise b.",
}
_NAMES = {"soft_clip": "softclip", "log": "ln", "total": "sum"}


class Notation:
    """Plain text. `used` collects the functions that need explaining, and `curves` the tables that are cited."""

    times: ClassVar[str] = "*"
    comma: ClassVar[str] = ", "

    def __init__(self, plan: Plan, formulas: Formulas) -> None:
        self.plan, self.used, self.curves = plan, set[str](), dict[int, Doubles]()
        self.names = {term: self.symbol(symbol) for term, symbol in formulas.symbols.items()}
        self.names |= {term: self.column(own.name) for term, own in zip(formulas.inputs, plan.inputs, strict=True)}
        self.names |= {term: self.column(own.name) for term, own in zip(formulas.results, plan.results, strict=True)}

    def column(self, name: str) -> str:
        return "[" + quoted(name)[1:-1].replace('\\"', '"').replace("<\\/", "</").replace("]", "\\]") + "]"

    def symbol(self, symbol: str) -> str:
        return symbol

    def label(self, label: object) -> str:
        return quoted(label)

    def word(self, word: str) -> str:
        return word

    def number(self, value: float, digits: int = 15) -> str:
        return re.sub(r"e\+?(-?)0*", r"e\1", f"{value + 0.0:.{digits}g}")

    def call(self, name: str, *arguments: str) -> str:
        self.used.add(name)
        return f"{self.word(name)}({self.comma.join(arguments)})"

    def of(self, term: Term, bracketed: bool = False) -> str:
        if term in self.names:
            return self.names[term]
        text = self.formula(term)
        return f"({text})" if bracketed and term.kind in ("scale", "sum", "layer", "ratio") else text

    def formula(self, term: Term) -> str:
        kind, parts, numbers = term.kind, term.parts, [self.number(value) for value in term.numbers]
        if term.table is not None and kind != "clip":
            return self._with_table(term, term.table)
        match kind:
            case "number":
                return numbers[0]
            case "scale":
                return self._scaled(parts[0], *term.numbers)
            case "sum":
                constant = sum(
                    by * own.numbers[0] for by, own in zip(term.numbers, parts, strict=True) if own.kind == "number"
                )
                varying = [(by, own) for by, own in zip(term.numbers, parts, strict=True) if own.kind != "number"]
                return self._added([*((by, self.of(own, True)) for by, own in varying), (constant, "")])
            case "ratio":
                return f"{self.of(parts[0], True)} / {self.of(parts[1], True)}"
            case "clip":
                ends = [text for text, end in zip(numbers, term.numbers, strict=True) if np.isfinite(end)]
                return self.call(
                    "clip" if ends[1:] else "max" if np.isfinite(term.numbers[0]) else "min", self.of(parts[0]), *ends
                )
            case "best":
                pairs = zip(self.plan.labels, parts, strict=False)
                return self.call(kind, *(f"{self.label(label)}: {self.of(own)}" for label, own in pairs))
            case "unless":
                return self.call(kind, self.of(parts[0]), self.label(self.plan.labels[-1]), self.of(parts[1]))
        return self.call(_NAMES.get(kind, kind), *map(self.of, parts), *numbers)

    def _scaled(self, part: Term, centre: float, gain: float, offset: float) -> str:
        x = self.of(part, True)
        if abs(gain) == 1:
            return self._added([(gain, x), (offset - gain * centre, "")])
        moved = f"({self._added([(1, x), (-centre, '')])})" if centre else x
        if len(self.number(1 / gain, 14)) < len(self.number(gain, 14)) + 2 * bool(centre):
            return self._added([(np.sign(gain), f"{moved} / {self.number(1 / abs(gain), 14)}"), (offset, "")])
        return self._added([(gain, moved), (offset, "")])

    def _added(self, products: Sequence[tuple[float, str]]) -> str:
        text = ""
        for by, factor in products:
            if by:
                size = self.number(abs(by)) if not factor or abs(by) != 1 else ""
                sign = (" - " if by < 0 else " + ") if text else "-" * bool(by < 0)
                text += sign + size + self.times * bool(size and factor) + factor
        return text or "0"

    def _with_table(self, term: Term, table: Doubles) -> str:
        if term.kind == "layer":
            *weights, bias = table[:, term.column].tolist()
            return self._added([(bias, ""), *zip(weights, (self.of(own, True) for own in term.parts), strict=True)])
        if term.kind == "lookup":
            return self._case(term.parts[0], table[:, term.column].tolist())
        if term.kind == "curve":
            self.curves.setdefault(id(table), table)
            name = self.symbol(f"C{list(self.curves).index(id(table)) + 1}")
            return self.call("curve", self.of(term.parts[0]), name, str(term.column))
        return self.call(
            "any", *(self._test(part, *ends) for part, ends in zip(term.parts, table.T.tolist(), strict=True))
        )

    def _case(self, category: Term, values: list[float]) -> str:
        """The commonest value is given once, for all the rest."""
        keys = [*map(self.label, self.plan.inputs[category.column].levels), self.word("blank"), self.word("new")]
        groups = defaultdict(list)
        for key, value in zip(keys, map(self.number, values), strict=True):
            groups[value].append(key)
        usual = max(groups, key=lambda value: len(groups[value]))
        pairs = [f"{key}: {value}" for value, own in groups.items() if value != usual for key in own]
        return self.call("case", self.of(category), *pairs, f"{self.word('else')}: {usual}")

    def _test(self, part: Term, low: float, high: float) -> str:
        if part.kind == "blank" and low == high == 0:
            return self.of(part)
        if part.kind == "input" and (levels := self.plan.inputs[part.column].levels):
            return self._case(part, [*(float(code > high) for code in range(len(levels))), 0, 1])

        def bound(end: float) -> str:
            if np.isinf(end):
                return "-" * (end < 0) + self.word("infinity")
            if part.kind != "input":
                return self.number(end, 8)
            return self.number(end, 15 if float(f"{end:.15g}") == end else 17)

        return self.call("beyond", self.of(part), bound(low), bound(high))


class Latex(Notation):
    """For math mode, with no bracket that would keep a line from breaking."""

    times = r"\,"
    comma = r",\allowbreak "

    def column(self, name: str) -> str:
        return rf"\textsf{{{escaped(name)}}}"

    def symbol(self, symbol: str) -> str:
        return f"{symbol[0]}_{{{symbol[1:]}}}"

    def label(self, label: object) -> str:
        return rf"\textit{{{escaped(str(label))}}}"

    def word(self, word: str) -> str:
        return r"\infty" if word == "infinity" else rf"\mathrm{{{word}}}"

    def number(self, value: float, digits: int = 15) -> str:
        return re.sub(r"e(.*)", r"{\\times}10^{\1}", super().number(value, digits))


_WORDS = {"\\": "backslash", "^": "asciicircum", "~": "asciitilde", "|": "bar", "<": "less", ">": "greater"}
_WORDS |= {'"': "quotedbl", "`": "asciigrave", "'": "quotesingle"}
_ESCAPES = (
    {letter: f"\\{letter}" for letter in "#$%&_{}"}
    | {letter: f"\\text{word}{{}}" for letter, word in _WORDS.items()}
    | {letter: f"{letter}{{}}" for letter in "-,"}  # two in a row would join
)


def escaped(text: str) -> str:
    return "".join(_ESCAPES.get(letter, letter if letter.isprintable() else " ") for letter in text)
