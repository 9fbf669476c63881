"""Simulated files in the manner of providers and loggers. Each holds the same temperatures at the same times."""

import numpy as np
import pandas as pd
import pytest

from ocean_gapfill.cf.tally import reading_notes
from ocean_gapfill.core.errors import InputError

TIMES = pd.date_range("2022-12-31 20:00", periods=30, freq="h")
VALUES = np.round(10 + np.sin(np.arange(30) / 3), 3)


def rows(form):
    """One line for each time, from a format for `strftime` with the fields n, x, unix, day and serial."""
    return "".join(
        time.strftime(form).format(
            n=n,
            x=x,
            unix=int(time.timestamp()),
            day=1 + (time - pd.Timestamp("2022")) / pd.Timedelta("1D"),
            serial=(time - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D"),
            k=int((time - pd.Timestamp("2000")).total_seconds()),
            end=f"{time + pd.Timedelta('1h'):%Y%m%d%H%M}",
        )
        + "\n"
        for n, (time, x) in enumerate(zip(TIMES, VALUES, strict=True), 1)
    )


def cnv(time_column, row):
    names = ["temp: Temperature [ITS-90, deg C]", *time_column, "flag:  0.000e+00"]
    return (
        "* Sea-Bird SBE37 Data File:\n* NMEA Latitude = 41 30.00 S\n"
        + "".join(f"# name {number} = {name}\n" for number, name in enumerate(names))
        + "# interval = seconds: 3600\n# start_time = Dec 31 2022 20:00:00 [Instrument's time stamp, first data scan]\n"
        + "# bad_flag = -9.990e-29\n*END*\n"
        + rows("{x:11.4f}" + row + "  0.000e+00")
    )


FILES = {
    "Sea-Bird, seconds from 2000": cnv(["timeK: Time, Instrument [seconds]"], "{k:11d}"),
    "Sea-Bird, days of the year": cnv(["timeJV2: Time, Instrument [julian days]"], "{day:11.6f}"),
    "Sea-Bird, days that start again": cnv(["timeJ: Julian Days"], "{day:11.6f}")
    .replace(" 366.", "   1.")
    .replace(" 367.", "   2."),
    "Sea-Bird, an interval only": cnv([], ""),
    "BODC": "Port:   P999\nStart Date:  31DEC2022-20.00.00\n  Cycle    Date      Time      temp\n"
    " Number yyyy mm dd hh mi ssf         f\n" + rows("{n:6}) %Y/%m/%d %H:%M:%S  {x:9.4f} "),
    "HOBO": '"Plot Title: 1"\n"#","Date Time, GMT+00:00","temp, °C (LGR S/N: 1, SEN S/N: 1)","Stopped (LGR S/N: 1)"\n'
    + rows("{n},%m/%d/%y %I:%M:%S %p,{x},"),
    "Campbell TOA5": '"TOA5","mast","CR1000","1","OS","CPU:a.CR1","1","Hourly"\n"TIMESTAMP","RECORD","temp"\n'
    '"TS","RN","Deg C"\n"","","Avg"\n' + rows('"%Y-%m-%d %H:%M:%S",{n},{x}'),
    "Campbell arrays": "id,year,day_of_year,hour,temp\n" + rows("101,%Y,%j,%H%M,{x}"),
    "USGS": "# a gauge\n#\nagency_cd\tsite_no\tdatetime\ttz_cd\ttemp\n5s\t15s\t20d\t6s\t14n\n"
    + rows("XX\t0999\t%Y-%m-%d %H:%M\tUTC\t{x}"),
    "percent header": "% Mooring 1\n% Time is the start of the hour.\n% year mo day  hr     yday    temp\n"
    "%             UTC             degC\n" + rows("  %Y %m  %d  %H {day:8.3f} {x:7.3f}"),
    "units in brackets between spaces": "Date        Time   temp (degC)  Wind speed (m/s)\n"
    + rows("%Y-%m-%d  %H:%M  {x:8.3f}     {n:8.1f}"),
    "Unix time": "Battery (V) ,Epoch Time ,temp \n" + rows("  4.1 ,{unix} , {x} "),
    "Unix time in seconds": "1111-000000\nOS REV: 9.99 Cal: 1600000000\nTime (sec),  temp\n" + rows("{unix},+{x}"),
    "start and end": "# Site: XX\nTIMESTAMP_START,TIMESTAMP_END,temp\n" + rows("%Y%m%d%H%M,{end},{x}"),
    "start and end as dates": "deployed,startDateTime,temp\n" + rows("2022-06-01,%Y-%m-%dT%H:%M:%SZ,{x}"),
    "days since, in the heading": "Days since 1899-12-30,temp\n" + rows("{serial},{x}"),
    "MATLAB's days": "datenum,temp\n"
    + "".join(f"{719529 + t.timestamp() / 86400},{x}\n" for t, x in zip(TIMES, VALUES, strict=True)),
    "order of the date in the heading": "Date (MM/DD/YYYY),Time (HH:mm:ss),temp\n" + rows("%m/%d/%Y,%H:%M:%S,{x}"),
    "a title with semicolons": "Station L1; Variables a;b;c\nL1.TXT\nDate&TimeGMT, temp \n"
    + rows("%m/%d/%Y %H:%M, {x}"),
    "a semicolon in a remark": "time,temp,note\n" + rows("%Y-%m-%d %H:%M,{x},ok").replace("ok", "cleaned;", 1),
    "a legend of fields above the header": "site,m/d/y hh:mm,C,Flag Code\nsite,DateTimeStamp,temp,F_temp\n"
    + rows("abc,%m/%d/%Y %H:%M,{x},<0> "),
    "points in the time of day": "date;time;temp\n" + rows("%d.%m.%Y;%H.%M.%S;{x}"),
    "hours and minutes apart": "YYYY MM DD HH MM temp\n" + rows("%Y %m %d %H %M {x}"),
    "a date as digits": "# temp : temperature\n# STN,YYYYMMDD,   HH, temp\n\n" + rows(" 260,%Y%m%d,  %H, {x}"),
    "a date and hour as digits": "STATIONS_ID;MESS_DATUM;temp;eor\n" + rows("   44;%Y%m%d%H;  {x};eor"),
    "a small table above": "From;To;Height\n2010-01-01;2023-06-01;3.0\n\nDatum;Tid (UTC);temp;;Note:\n"
    + rows("%Y-%m-%d;%H:%M:%S;{x}"),
    "one column named on each line": "# COLUMN 1 Date\n# COLUMN 2 Time\n# COLUMN 3 temp\n# 0 is good\n"
    + rows("%Y/%m/%d %H:%M:%S {x}"),
    "units in brackets below": "Unix Timestamp, UTC_Date_&_Time, Battery, temp\n (Second), (none), (Volt), (deg C)\n"
    + rows("{unix}, %Y-%m-%d %H:%M:%S, 3.4, {x}"),
    "PM in a column": "Date,Time,half,temp\n" + rows("%Y-%m-%d,%I:%M,%p,{x}"),
    "PM under no heading": "Date Time temp\n" + rows("%Y-%m-%d %I:%M %p {x}"),
    "months by name": "Year,Month,Day,Hour,temp\n" + rows("%Y,%b,%d,%H,{x}"),
    "a day with no month": "YEAR,DAY,HRMN,temp\n" + rows("%Y,%j,%H%M,{x}"),
    "the clock inside the date": "time,temp\n" + rows("%a %b %d %H:%M:%S %Y,{x}"),
    "the clock before the date": "time,temp\n" + rows("%H:%M %d-%b-%Y,{x}"),
    "two files end to end": "time,temp\nUTC,degC\n"
    + rows("%Y-%m-%dT%H:%MZ,{x}").replace("2023-01-01T05", "time,temp\nUTC,degC\n2023-01-01T05"),
}


@pytest.mark.parametrize("kind", FILES)
def test_the_times_and_values_are_found(read, kind):
    ds = read(FILES[kind])
    assert np.abs(ds[ds.temp.dims[0]].values - TIMES.values).max() < np.timedelta64(1, "ms")
    np.testing.assert_array_equal(ds.temp, VALUES)
    assert not {"yday", "TIMESTAMP_END"} & set(ds.data_vars)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_the_degree_sign_survives_each_encoding(read, encoding):
    assert read(FILES["HOBO"].encode(encoding)).temp.units == "°C"


def test_sea_birds_bad_flag_is_missing_also_where_fields_touch(read):
    text = cnv(["c0S/m: Conductivity [S/m]"], "-9.9900e-29").replace("-9.990e-29", "-9.9900e-29")
    ds = read(text)
    assert ds.c0S_m.isnull().all()
    assert (ds.temp.units, ds.temp.long_name, ds.latitude) == ("degree_Celsius", "Temperature", -41.5)


def test_a_letter_against_a_number_is_its_flag(read):
    ds = read(FILES["BODC"].replace(f"{VALUES[3]:.4f} ", f"{VALUES[3]:.4f}M"))
    np.testing.assert_array_equal(ds.temp, VALUES)
    assert ds[ds.temp.ancillary_variables].values.tolist() == ["M" * (row == 3) for row in range(30)]


def test_ocean_data_view_names_a_station_once_and_puts_each_flag_after_its_column(read):
    header = "//a comment\nCruise\tStation\tLatitude\ttime_ISO8601\ttemp\tQV:SEADATANET\tsal\tQV:SEADATANET\n"
    ds = read(header + rows("\t\t\t%Y-%m-%dT%H:%M\t{x}\t1\t35\t4").replace("\t\t\t", "C1\tS1\t50.5\t", 1))
    assert (ds.Station, ds.Latitude, ds.temp.count()) == ("S1", 50.5, 30)
    assert [ds[ds[name].ancillary_variables][0] for name in ("temp", "sal")] == [1, 4]


def test_a_repeated_heading_is_numbered(read):
    ds = read("Date Time, Direction, Direction, Gust\n" + rows("%Y-%m-%d %H:%M,{x},SSW,1"))
    assert (ds.Direction.dtype, ds.Direction_2.values[0]) == (float, "SSW")


def test_rows_of_currents_end_after_their_last_bin(read):
    header = "#YY  MM DD hh mm DEP01 DIR01 SPD01 DEP02 DIR02 SPD02 DEP03 DIR03 SPD03\n"
    ds = read(header + rows("%Y %m %d %H %M 2 190 24 6 200 {x}") + "2023 01 02 02 00 2 190 24")
    assert [int(ds[name].count()) for name in ("SPD01", "SPD02", "SPD03")] == [31, 30, 0]


def test_the_first_rows_may_lack_their_time_or_their_last_cells(read):
    ds = read(
        "when,temp,sal\n"
        + "just after power on,9.5,35.5\n" * 8
        + "2022-12-31 19:00,9.5\n"
        + rows("%Y-%m-%d %H:%M,{x},35.5") * 6
    )
    assert (ds.temp.count(), ds.when.isnull().sum()) == (189, 8)


def test_a_station_may_be_called_hash_two(read):
    ds = read("station,time,temp\n" + rows("A1,%Y-%m-%d %H:%M,{x}") + rows("#2,%Y-%m-%d %H:%M,{x}"))
    assert ds.temp.count("time").to_series().to_dict() == {"#2": 30, "A1": 30}


@pytest.mark.parametrize(("header", "form"), [("time", ""), ("station,time", "A1,"), ("record,time", "{n},")])
def test_a_row_that_is_commented_out_is_named(read, header, form):
    lines = rows(form + "%Y-%m-%d %H:%M,{x}").splitlines(keepends=True)
    ds = read(f"{header},temp\n" + "".join("#" * (row == 4) + line for row, line in enumerate(lines)))
    np.testing.assert_array_equal(ds.temp, np.delete(VALUES, 4))
    assert "commented out were not read: line 6" in reading_notes(ds)[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# a simulated gauge\n" + rows("%Y/%m/%d %H:%M {x}"), "names their columns"),
        (rows(" %Y; {x};N;000"), "no line above its rows names their columns"),
        ("* SBE37\n* samples = 30, free = 9\n*END*\n" + rows("{x}, 3.1, %d %b %Y, %H:%M:%S"), "names their columns"),
        ("#time,a,b\n" + rows("%Y-%m-%d %H:%M,1,2") + "#time,b,a\n" + rows("%Y-%m-%d %H:%M,2,1"), "another header"),
        ("time,a,b\n" + rows("%Y-%m-%d %H:%M,1,2") + "time,b,a\n" + rows("%Y-%m-%d %H:%M,2,1"), "line 32"),
        ("time a b c\n" + rows("%Y-%m-%dT%H:%M 1.5 2.5 3.5").replace(" 2.5", "", 1), "line 2 has too few values"),
    ],
    ids=range(6),
)
def test_columns_that_cannot_be_told_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("count", [-1, 4], ids=["everywhere", "in part of a line"])
def test_sea_bird_with_no_break_spaces(read, count):
    text = FILES["Sea-Bird, seconds from 2000"]
    ds = read("\n".join(line.replace(" ", "\N{NO-BREAK SPACE}", count) for line in text.split("\n")))
    np.testing.assert_array_equal(ds.temp, VALUES)
    np.testing.assert_array_equal(ds.time, TIMES)


@pytest.mark.parametrize("reason", ["Ice", "Eqp", "***  Temporarily unavailable"])
def test_the_usgs_writes_a_reason_in_place_of_a_value(read, reason):
    ds = read(FILES["USGS"].replace(f"\t{VALUES[3]}\n", f"\t{reason}\n", 1))
    np.testing.assert_array_equal(ds.temp, np.where(np.arange(30) == 3, np.nan, VALUES))


def test_ice_is_a_word_in_a_column_of_words(read):
    assert set(read("time,temp,surface\n" + rows("%Y-%m-%d %H:%M,{x},Ice")).surface.values) == {"Ice"}
