"""A table as LaTeX that compiles with pdfLaTeX, whatever its arms are called."""

import re
import unicodedata
from collections.abc import Sequence

from analysis.report.exhibits import Cell, Table, one_line
from analysis.report.numbers import MINUS, UNDEFINED, Number

NEEDS = r"% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs, graphicx}"
ALSO_NEEDS = ". pdfLaTeX prints some of its letters as code points; XeLaTeX or LuaLaTeX needs a font that has them"
# A float cannot break across pages, so a longer table becomes several.
ROWS_ON_A_PAGE = 16

# In the order of Unicode, which has no capital for the final sigma.
GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau upsilon phi "
    "chi psi omega"
)
GREEK_CAPITALS = "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P Sigma Sigma T Upsilon Phi X Psi Omega"
SIGNS = {
    MINUS: "-",
    "\N{SUPERSCRIPT TWO}": "^2",
    "\N{MULTIPLICATION SIGN}": r"\times",
    "\N{PLUS-MINUS SIGN}": r"\pm",
    "\N{LESS-THAN OR EQUAL TO}": r"\leq",
    "\N{GREATER-THAN OR EQUAL TO}": r"\geq",
    "\N{NOT EQUAL TO}": r"\neq",
    "\N{ALMOST EQUAL TO}": r"\approx",
    "\N{RIGHTWARDS ARROW}": r"\rightarrow",
} | {
    chr(ord(alpha) + place): name if len(name) == 1 else "\\" + name
    for alpha, names in (("\N{GREEK SMALL LETTER ALPHA}", GREEK), ("\N{GREEK CAPITAL LETTER ALPHA}", GREEK_CAPITALS))
    for place, name in enumerate(names.split())
}
ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"${maths}$" for character, maths in SIGNS.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # Babel gives this a meaning of its own in several languages.
        '"': r"\textquotedbl{}",
        # After the end of a row, LaTeX would take these two as its options.
        "[": "{[}",
        "*": "{*}",
        "\N{NO-BREAK SPACE}": "~",
        UNDEFINED: "--",
    }
)
# Anything but Latin-1, the Latin letters of Europe, and common punctuation.
BEYOND_PDFLATEX = re.compile(
    "[^ -~\xa1-\u0125\u0128-\u0137\u0139-\u013e\u0141-\u0148\u014a-\u0165\u0168-\u017e\u0218-\u021b"
    "\u2014\u2018-\u201a\u201c-\u201e\u2026\u20ac]+"
)


def latex_of(table: Table, name: str, *, simulated: bool) -> bytes:
    caption = " ".join([f"{table.title}.", table.note, *(["The people are simulated."] if simulated else [])])
    heading = [rf"\caption{{{_escaped(caption)}}}", rf"\label{{tab:{name}}}"]
    floats = [
        _float(table, [r"Table~\ref{tab:" + name + r"}, continued\par\medskip"] if start else heading, start)
        for start in range(0, len(table.rows), ROWS_ON_A_PAGE)
    ]
    # LaTeX can hold back only so many floats.
    body = "\n\\clearpage\n".join(floats)
    needs = NEEDS + (ALSO_NEEDS if r"\Umathchar" in body else "")
    return f"{needs}\n{body}\n".encode()


def _float(table: Table, heading: list[str], start: int) -> str:
    lines = [
        r"\begin{table}",
        r"\centering",
        *heading,
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(map(_column, zip(*table.rows, strict=True)))}}}",
        r"\toprule",
        _row(table.headings),
        r"\midrule",
        *map(_row, table.rows[start : start + ROWS_ON_A_PAGE]),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines)


def _column(cells: Sequence[Cell]) -> str:
    """Sentences wrap. On one line, they would shrink the whole table until it could not be read."""
    if isinstance(cells[0], Number):
        return "r"
    return r"p{0.6\linewidth}" if any(len(str(cell)) > 60 for cell in cells) else "l"


def _row(cells: Sequence[Cell]) -> str:
    return " & ".join(_escaped(cell) if isinstance(cell, str) else _number(cell) for cell in cells) + r" \\"


def _number(number: Number) -> str:
    if not number.interval:
        return _escaped(number.text)
    stacked = rf"{_escaped(number.text)} \\ {{\scriptsize {_escaped(number.interval)}}}"
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{stacked}\end{{tabular}}"


def _escaped(text: str) -> str:
    return BEYOND_PDFLATEX.sub(_by_engine, unicodedata.normalize("NFC", one_line(text)).translate(ESCAPES))


def _by_engine(letters: re.Match[str]) -> str:
    """Only the engines that know Unicode define this command."""
    codes = " ".join(f"U+{ord(each):04X}" for each in letters[0])
    return rf"{{\ifdefined\Umathchar {letters[0]}\else({codes})\fi}}"
