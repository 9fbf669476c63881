import numpy as np
import pytest
import xarray as xr

from ocean_gapfill.core.errors import InputError

CLEAN = "time,sst,pressure\n2024-01-12 00:00,10.5,1013.25\n2024-01-13 01:00,,999\n2024-01-13 02:00,-1.5,1001.5\n"
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1013", "1.013").replace("1001", "1.001"),
    "thousands spaces": EUROPEAN.replace("1013", "1\u00a0013"),
    "thousands commas": CLEAN.replace("1013.25", '"1,013.25"'),
    "quoted decimal commas": "\n".join('"' + line.replace(";", '","') + '"' for line in EUROPEAN.splitlines()),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(" ", "T").replace(",,", ",NaN,").replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "Buoy 7, winter,,\n,,\nExported,2024-02-01\n" + CLEAN,
    "group names": "when,water,air\n" + CLEAN,
    "separator hint": "sep=;\n" + EUROPEAN,
    "empty rows": HEADER + "\n" + ROWS[0] + ",,\n  \n" + "".join(ROWS[1:]) + ",,\n",
    "comments": "# made by hand\n#" + HEADER + ROWS[0] + '# a "note, with, many, commas\n' + "".join(ROWS[1:]),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,9,3013.75\nSource: our mooring\n",
    "header again": HEADER + ROWS[0] + HEADER + "".join(ROWS[1:]),
    "spreadsheet error": CLEAN.replace(",,", ",#DIV/0!,"),
    "n/a": CLEAN.replace(",,", ",n/a,"),
    "true minus": CLEAN.replace("-1.5", "−1.5"),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "header behind a percent sign": "% a mooring, at 12 m\n% " + CLEAN,
    "preamble of names and values": "Station_Number,490,\nDate,2024-02-01,\nDatum,CD,\n" + CLEAN,
    "legend below": CLEAN + "\nLegend\n-3,rejected\nsst, in degrees, at 1 m, by the hull, unshaded\n",
    "fixed widths with a blank": "time                 sst  pressure\n"
    + "".join(f"{t.replace(' ', 'T')}  {a:>6}  {b:>8}\n" for t, a, b in (row.strip().split(",") for row in ROWS)),
    "one heading over date and time": CLEAN.replace(",,", ",NaN,").replace(",", " "),
    "slashes": CLEAN.replace(",,", ",///,"),
    "Windows encoding": ("Bouée\n" + CLEAN).encode("cp1252"),
}


def test_the_clean_file(read):
    ds = read(CLEAN)
    np.testing.assert_array_equal(ds.time, np.array(["2024-01-12T00", "2024-01-13T01", "2024-01-13T02"], "M8[ns]"))
    np.testing.assert_array_equal(ds.sst, [10.5, np.nan, -1.5])
    np.testing.assert_array_equal(ds.pressure, [1013.25, 999, 1001.5])


@pytest.mark.parametrize("form", SAME)
def test_other_ways_to_save_it_give_the_same(read, form):
    xr.testing.assert_identical(read(SAME[form]).drop_attrs(deep=False), read(CLEAN))


@pytest.mark.parametrize(
    "header",
    [HEADER + "UTC,degree_C,hPa\n", HEADER + ",[degree_C],[hPa]\n", "time (UTC),sst (degree_C),pressure [hPa]\n"],
)
def test_units_come_from_their_row_or_from_the_headings(read, header):
    ds = read(header + BODY)
    xr.testing.assert_equal(ds, read(CLEAN))
    assert (ds.sst.units, ds.pressure.units) == ("degree_C", "hPa")


def test_headings_become_names_that_netcdf_holds(read, tmp_path):
    ds = read("time,wind speed,u/v,=x,10,temp (5 m)\n2024-01-01,1,2,3,4,5\n")
    assert list(ds) == ["wind_speed", "u_v", "_=x", "10", "temp_(5_m)"]
    assert ds.wind_speed.long_name == "wind speed"
    ds.to_netcdf(tmp_path / "record.nc")


def test_values_are_read_to_the_last_bit(read):
    values = np.random.default_rng(0).standard_normal(200) * 10.0 ** np.arange(-100, 100)
    ds = read("time,x\n" + "".join(f"{i},{value!r}\n" for i, value in enumerate(values.tolist())))
    np.testing.assert_array_equal(ds.x, values)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "neither NetCDF nor a table"),
        (HEADER, "neither NetCDF nor a table"),
        (BODY, "neither NetCDF nor a table"),
        ("Dear all,\nthe buoy came back on 12 May, as planned.\n", "neither NetCDF nor a table"),
        (np.random.default_rng(0).bytes(5000), "neither NetCDF nor"),
        (CLEAN[:-10], "truncated"),
        (CLEAN.replace(",999", ",9,9"), "line 3 has more cells"),
        (CLEAN.replace(",999", ",9,9,9"), "line 3 has more cells"),
        (CLEAN.replace("999", '"999'), "never closed"),
        ("\n" + CLEAN.replace("999", "about 999"), "line 4, column pressure: 'about 999' is not a number"),
        (CLEAN.replace("10.5", "<0.5"), "line 2, column sst: '<0.5' is not a number"),
        ('time,x\n1,"1,234"\n2,"2,345"\n', "decimals or thousands"),
        ("time;x;y\n1;1.234;0,5\n2;987;1\n", "decimals or thousands"),
        ("sst,pressure\n1,2\n3,4\n", "no column holds a time"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "bytes",
)
def test_what_cannot_be_read_safely_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_text_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr("ocean_gapfill.files.text.MOST_BYTES", 100)
    with pytest.raises(InputError, match="Split it"):
        read(HEADER + BODY * 100)
