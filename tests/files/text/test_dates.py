import numpy as np
import pandas as pd
import pytest

from ocean_gapfill.core.errors import InputError

TIMES = pd.to_datetime(["2024-01-12 00:30", "2024-01-13 12:00", "2024-02-01 23:50"])


def table(header, cells):
    return f"{header},x\n" + "".join(f"{cell},{i}.5\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("time", "%Y-%m-%dT%H:%M:%SZ"),
        ("when", "%Y/%m/%d %H:%M"),
        ("Datum", "%d.%m.%Y %H:%M"),
        ("date", "%d/%m/%y %H:%M"),
        ("date", "%m/%d/%Y %I:%M:%S %p"),
        ("date", "%d-%b-%Y %H:%M:%S"),
        ("date", "%d %B %Y %H:%M UTC"),
        ("date", '"%b %d, %Y %H:%M"'),
        ("time", "%Y%m%d%H%M"),
        ("time", "%Y%m%dT%H%M%S"),
        ("Date,Time", "%d/%m/%Y,%H:%M"),
        ("date,time", "%Y%m%d,%H:%M"),
        ("date,time", "%Y-%m-%d,%H%M"),
        ("date,hour,minute", "%Y-%m-%d,%H,%M"),
        ("year,month,day,hour,minute", "%Y,%m,%d,%H,%M"),
        ("year,doy,hour,minute", "%Y,%j,%H,%M"),
        ("", "%Y-%m-%d %H:%M"),
    ],
)
def test_spellings_of_the_same_times(read, header, form):
    ds = read(table(header, TIMES.strftime(form)))
    assert list(ds) == ["x"]
    np.testing.assert_array_equal(ds[ds.x.dims[0]], TIMES)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("time", ["2024-01-12T02:30+02:00", "2024-01-13T07:00-05:00", "2024-02-01T23:50Z"]),
        ("time", ["12/01/2024 2:30 +02:00", "13/01/2024 7:00 -0500", "1/2/2024 23:50"]),
        ("time", (TIMES - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D")),
        ("time", (TIMES - pd.Timestamp(0)) // pd.Timedelta("1s")),
        ("time (minutes since 2024-01-01)", (TIMES - pd.Timestamp("2024")) // pd.Timedelta("1min")),
    ],
)
def test_zones_and_counts(read, header, cells):
    np.testing.assert_array_equal(read(table(header, cells)).time, TIMES)


@pytest.mark.parametrize("cells", [["1949-01", "1949-02"], ["01/1949", "02/1949"], ["Jan 1949", "Feb 1949"]])
def test_months(read, cells):
    np.testing.assert_array_equal(read(table("Month", cells)).Month, np.array(["1949-01", "1949-02"], "M8[ns]"))


def test_other_columns_that_look_like_dates_are_not_the_time(read):
    ds = read(table("site,deployed,year,month,day,hour,minute", TIMES.strftime("MAR1,2023-06-01,%Y,%m,%d,%H,%M")))
    np.testing.assert_array_equal(ds.time, TIMES)


def test_plain_numbers_stay_numbers(read):
    ds = read(table("time (s)", [30000, 30000.5]))
    np.testing.assert_array_equal(ds.time, [30000, 30000.5])
    assert ds.time.units == "s"


def test_ambiguous_days_name_the_option_that_settles_them(read):
    text = table("date", ["01/01/2024", "02/01/2024"])
    with pytest.raises(InputError, match=r"line 3: day and month are ambiguous in '02/01/2024'.*--day-first"):
        read(text)
    assert read(text, day_first=True).date[1] == np.datetime64("2024-01-02")
    assert read(text, day_first=False).date[1] == np.datetime64("2024-02-01")


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("time", ["2024-01-01", "2024-02-30", "2024-03-01"], "line 3: '2024-02-30' is not a time"),
        ("time", ["soon", "2024-01-02", "2024-01-03"], "line 2: 'soon' is not a time"),
        ("time", ["2024-01-01", "now", "2024-01-03"], "line 3: 'now' is not a time"),
        ("time", ["2024-01-01", "2024-01-02", ""], "line 4: '' is not a time"),
        ("time", ["2024-01-01", "9999-01-01"], "line 3"),
        ("time", ["2024-01-01 10:00 EST", "2024-01-01 11:00 XYZ"], "line 3: the time zone 'XYZ' is unknown"),
        ("time", ["13/01/2024", "14/01/2024", "01/15/2024"], "line 4: '01/15/2024' is not a time"),
        ("time", ["24-01-13", "24-01-14"], "year is ambiguous"),
        ("time", ["1", "", "3"], "line 3 has no time"),
        ("year,month,day,hour", ["2024,1,1,0", "2024,1,1,99"], "line 3: '99' is not a time"),
    ],
)
def test_a_bad_time_is_named(read, header, cells, message):
    with pytest.raises(InputError, match=message):
        read(table(header, cells))
