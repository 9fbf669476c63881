"""Columns of text as numbers, however the decimals, thousands and missing values are written."""

import re

import numpy as np
import pandas as pd

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats
from ocean_gapfill.files.text.table import Table
from ocean_gapfill.files.text.vocabulary import MISSING_AMONG_NUMBERS, cleaned, is_missing

_OTHER_MARK = {".": ",", ",": "."}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 may be one and a bit, or over a thousand
_NUMERIC = re.compile(r"[-+(<>]?\s*[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?[-)]?|[-+]?inf(?:inity)?", re.IGNORECASE)


def decimal_mark(table: Table) -> str | None:
    """The decimal mark of the file as a whole, or None where it does not show."""
    marks = {
        _mark(cleaned(cell)) for cell in set(table.cells.head(200).to_numpy().ravel()) if "," in cell or "." in cell
    }
    if "," in marks:
        return ","
    return "." if "." in marks else {";": ",", "\t": None}.get(table.separator, ".")


def read_numbers(cells: pd.Series, file_mark: str | None = ".") -> Floats | None:
    """A column's values, with NaN for missing, or None if it is a column of text."""
    codes, spellings = pd.factorize(cells.to_numpy())
    if file_mark == ".":
        try:
            return np.where((spellings == "") | (spellings == "MM"), "nan", spellings).astype(float)[codes]
        except ValueError:
            pass  # only then is each spelling worth a closer look
    texts = ["" if is_missing(text) else text for text in map(cleaned, spellings)]
    numeric = np.array([_NUMERIC.fullmatch(text) is not None for text in texts])
    if numeric.any():
        texts = ["" if text in MISSING_AMONG_NUMBERS else text for text in texts]
    if 2 * numeric[codes].sum() < np.array([bool(text) for text in texts])[codes].sum():
        return None
    marks = {_mark(text) for text in texts}
    mark = file_mark if file_mark in marks - {None} else "," if "," in marks else "." if "." in marks else None
    values = np.empty(len(texts))
    for position, text in enumerate(texts):
        try:
            values[position] = _number(text, mark, file_mark)
        except ValueError as error:
            line = cells.index[np.argmax(codes == position)]
            raise InputError(f"line {line}, column {cells.name}: {text[:40]!r} {error}") from None
    return values[codes]


def split_letters(cells: pd.Series, letters: list[str]) -> tuple[pd.Series, np.ndarray | None]:
    """Numbers without the one of these letters that follows some of them, as in 3.232M; and those letters, if any.

    Where every number has a letter it is a unit or a hemisphere, and no flag.
    """
    ending = tuple(letter + space for letter in letters for space in ("", " "))
    written = "".join(cells.tolist())
    spellings = cells.unique() if any(letter in written for letter in letters) else ()
    marked = [text for text in spellings if text.endswith(ending) and _NUMERIC.fullmatch(text.strip()[:-1])]
    if not marked or ((is_marked := cells.isin(marked)) | (cells == "")).all():
        return cells, None
    bare = cells[is_marked].str.strip()
    return cells.mask(is_marked, bare.str[:-1]), bare.str[-1].reindex(cells.index, fill_value="").to_numpy(object)


def _mark(text: str) -> str | None:
    """The decimal mark that one number proves, if any."""
    if not _NUMERIC.fullmatch(text) or _EITHER.fullmatch(text):
        return None
    last = max(text.rfind("."), text.rfind(","))
    return text[last] if last >= 0 and text.count(text[last]) == 1 else None


def _number(text: str, column_mark: str | None, file_mark: str | None) -> float:
    if not text:
        return np.nan
    if re.fullmatch(r"\d+\)", text):  # a row's number, as in BODC's files
        return float(text[:-1])
    if column_mark is None and _EITHER.fullmatch(text):
        # Tab-separated files nearly always have decimal points.
        if text[-4] != (file_mark or "."):
            raise ValueError("may have decimals or thousands. Save the file without thousands separators.")
        column_mark = text[-4]
    mark = column_mark or file_mark or "."
    thousands = rf"(?<=\d)[{_OTHER_MARK[mark]}' ](?=\d{{3}}(?!\d))"
    plain = re.sub(thousands, "", text).replace(mark, ".")
    if not _NUMERIC.fullmatch(text) or re.search(r"[^\w.+-]|-$|\..*\.", plain):
        raise ValueError("is not a number. Correct it, or leave the cell empty.")
    return float(plain)
