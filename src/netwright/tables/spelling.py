"""How a table spells its numbers, dates and gaps."""

from dataclasses import dataclass

DATE_ORDERS = ("dmy", "mdy", "ymd")
DOUBTFUL = "?"

# Among numbers and dates these mean a gap, in any letter case.
GAP_WORDS = [
    *("", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "\\n", "nan", "nat", "null", "(null)", "none", "missing"),
    *("?", "??", ".", "..", "...", "-", "--", "---", "–", "—", "*", "**", "***", "****", "*****"),
]
# Among categories only these do, as they stand: "None" and "NA" may be real answers.
GAP_MARKS = ["?", "#N/A", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "\\N"]

Missing = dict[str, list[str]]  # the user's own codes for a gap, by column
EVERY_COLUMN = ""


@dataclass(frozen=True)
class Spelling:
    """`decimal` and `date_order` are firm. `usual_decimal` only settles what a column leaves open.

    It is DOUBTFUL where even a point may mark thousands.
    """

    decimal: str | None = None
    date_order: str | None = None
    usual_decimal: str | None = None
    turned: bool = False  # the file's matrices have the cases in columns
