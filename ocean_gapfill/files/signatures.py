"""Know a file's format by its first bytes. One that is not read is refused by name, with the way to convert it."""

import re
import zipfile
from enum import Enum, auto
from pathlib import Path

from ocean_gapfill.core.errors import InputError


class Format(Enum):
    NETCDF = auto()
    ZARR = auto()
    PARQUET = auto()
    WORKBOOK = auto()
    GZIP = auto()
    BZIP2 = auto()
    XZ = auto()
    TEXT = auto()


_SIGNATURES = {
    Format.NETCDF: rb"CDF[\x01\x02\x05]|\x89HDF",
    Format.PARQUET: rb"PAR1",
    Format.WORKBOOK: rb"\xd0\xcf\x11\xe0",  # Excel before 2007
    Format.GZIP: rb"\x1f\x8b",
    Format.BZIP2: rb"BZh\d1AY",
    Format.XZ: rb"\xfd7zXZ",
}
COMPRESSION_SUFFIX = r"\.(?:gz|bz2|xz)"
_ZARR_MARKS = ("zarr.json", ".zgroup", ".zmetadata")
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_UNPACK = "Unpack it, and give the files that it holds"
# What it is, the pattern of its first bytes, and what to do.
_NOT_READ = (
    ("a MATLAB .mat file", rb"MATLAB \d", "In MATLAB, write it as CSV with writetimetable, or as NetCDF with ncwrite"),
    ("a GRIB file", rb"GRIB.{3}[\x01\x02]", "Convert it with `grib_to_netcdf -o out.nc` or `cdo -f nc4 copy`"),
    ("a BUFR file", rb".{0,80}BUFR.{3}[\x02-\x04]", "Decode it with pdbufr or ecCodes, and save the table as CSV"),
    ("an HDF4 file", rb"\x0e\x03\x13\x01", "Convert it to NetCDF with h4tonccf"),
    ("an SQLite database, such as RBR's .rsk", rb"SQLite format 3", "Export it as CSV, from Ruskin if it is RBR's"),
    ("a HOBO logger's own file", rb"HOBO.{0,40}[\x00-\x08]", "Export it as CSV from HOBOware"),
    ("a Campbell binary table", rb'"TOB[123]"', "Convert it to TOA5 with CardConvert"),
    (
        "Sea-Bird's raw .hex data",
        rb"\* Sea-Bird.*\*END\*\s+[0-9A-F]{12}",
        "Convert it to .cnv with SBE Data Processing",
    ),
    ("an RDI ADCP's raw file", rb"\x7f\x7f..\x00", "Convert it to NetCDF with MHKiT's DOLfYN, or export it as text"),
    ("a Nortek instrument's raw file", rb"\xa5[\x05\x0a]", "Convert it to NetCDF with MHKiT's DOLfYN"),
    ("an Arrow or Feather file", rb"ARROW1|FEA1", "Read it with pandas, and save it with to_parquet"),
    ("a NumPy array", rb"\x93NUMPY", "Put it in a DataFrame with its times, and give that to fill_gaps"),
    ("a Python pickle", rb"\x80[\x02-\x05]", "Load it in Python, and save it with to_netcdf or to_csv"),
    ("an R data file", rb"RD[XA][23]\n|X\n\x00\x00\x00[\x02\x03]", "In R, save it with write.csv"),
    ("a PDF document", rb"%PDF-", "Ask for the data as CSV or NetCDF"),
    ("an image", rb"\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*", "Give the data as CSV or NetCDF"),
    ("a tar archive", rb".{257}ustar", _UNPACK),
    ("a 7-Zip or RAR archive", rb"7z\xbc\xaf|Rar!\x1a", _UNPACK),
    ("a web page, as a failed download leaves", rb"(?i:\s*<(?:!doctype html|html))", "Download the data again"),
    ("XML", rb"(?:\xef\xbb\xbf)?\s*<\?xml", "Download it as CSV or NetCDF, or convert it with pandas.read_xml"),
    ("JSON", rb'\s*(?:\[\s*)?\{\s*"', "Download it as CSV or NetCDF, or convert it with pandas.read_json"),
    ("a Git LFS pointer, and not the data", rb"version https://git-lfs", "Fetch the data with `git lfs pull`"),
)
_HEAD_BYTES = 2**16  # a .hex file shows what it is only below its header


def format_of(path: Path) -> Format:
    if path.is_dir() and any((path / mark).exists() for mark in _ZARR_MARKS):
        return Format.ZARR
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head:
        raise InputError("It is empty. Download or export it again.")
    for known, signature in _SIGNATURES.items():
        if re.match(signature, head):
            return known
    if head.startswith(b"PK\x03\x04"):
        return _zipped(path)
    for what, signature, advice in _NOT_READ:
        if re.match(signature, head, re.DOTALL):
            raise InputError(f"It is {what}, which is not read. {advice}.")
    return Format.TEXT


def bare_name(path: Path) -> str:
    """A file's name without the extensions of its format and its compression.

    >>> bare_name(Path("data/46029h2012.txt.gz")), bare_name(Path("pier.v2.csv"))
    ('46029h2012', 'pier.v2')
    """
    return Path(re.sub(rf"{COMPRESSION_SUFFIX}$", "", path.name)).stem


def _zipped(path: Path) -> Format:
    try:
        with zipfile.ZipFile(path) as archive:
            parts = archive.namelist()
    except zipfile.BadZipFile as error:
        raise InputError("It is a workbook or zip archive that is truncated. Download or copy it again.") from error
    if _WORKBOOK_PARTS.isdisjoint(parts):
        raise InputError(f"It is a zip archive, which is not read. {_UNPACK}.")
    return Format.WORKBOOK
