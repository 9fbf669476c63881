import numpy as np
import pytest

from ocean_gapfill import InputError, Settings
from ocean_gapfill.record import read_record
from ocean_gapfill.record.summary import summarise
from tests.record.builders import fill, holed, record, stamps, wave, where

QARTOD = {"flag_values": [1, 2, 3, 4, 9], "flag_meanings": "PASS NOT_EVALUATED SUSPECT FAIL MISSING"}
PMEL = {
    "conventions": "OceanSITES reference table 2",
    "flag_values": "0b, 1b, 2b, 3b, 4b, 5b",
    "flag_meanings": "datum_missing highest_quality default_quality adjusted_data lower_quality sensor_failed",
}


def flagged(name="TEMP", flag="TEMP_QC", attrs=None, codes=None):
    """Row n carries the code n."""
    return record(stamps(10), **{name: wave(10), flag: (np.arange(10) if codes is None else codes, attrs or {})})


def rejected(ds, settings=None, name="TEMP"):
    filled = fill(ds, settings)
    return np.flatnonzero(filled.get(f"{name}_original", filled[name] * np.nan).notnull()).tolist()


@pytest.mark.parametrize(
    ("attrs", "file_attrs", "expected"),
    [
        (QARTOD, {}, [3, 4, 9]),
        (PMEL, {"Conventions": "OceanSITES"}, [0, 5]),
        ({"flag_values": [2, 3, 4], "flag_meanings": "good questionable bad"}, {}, [3, 4]),
        ({"flag_values": [0, 1], "flag_meanings": "good, not good"}, {}, [1]),
        ({"flag_masks": [1, 8], "flag_meanings": "recalibrated sensor_failed"}, {}, [8, 9]),
        ({"flag_masks": [3, 3, 8], "flag_values": [1, 2, 8], "flag_meanings": "good bad adjusted"}, {}, [2, 6]),
        ({"flag_values": [0, 1, 2], "flag_meanings": "quality_good out_of_range sensor_nonfunctional"}, {}, [1, 2]),
        ({"flag_values": [0, 1, 2, 3], "flag_meanings": "no_failure not_bad despiked spike"}, {}, [3]),
        ({"flag_values": [1, 2, 4], "flag_meanings": "good not evaluated bad"}, {}, [4]),
        ({"flag_values": [1, 2, 4], "flag_meanings": "good;fair;bad"}, {}, [4]),
        ({"valid_range": [1, 3], "flag_meanings": "good bad changed"}, {}, [2]),
        ({"comment": "1=good, 2 = suspect; 5: bad"}, {}, [2, 5]),
        ({"conventions": "Argo reference table 2"}, {}, [3, 4, 9]),
        ({}, {"naming_authority": "Copernicus Marine In Situ"}, [3, 4, 9]),
        ({}, {"Data_Source": "OCS Project Office/NOAA/PMEL", "Conventions": "OceanSITES"}, [0, 5]),
        ({}, {}, []),
    ],
)
def test_flags_go_by_meaning_then_by_provider_and_never_by_number(attrs, file_attrs, expected):
    assert rejected(flagged(attrs=attrs).assign_attrs(file_attrs)) == expected


@pytest.mark.parametrize("codes", [np.arange(48, 58, dtype="i1"), np.array(list("0123456789"), "S1")])
def test_flags_as_characters(codes):
    ds = flagged(flag="TEMP_SEADATANET_QC", codes=codes).assign(other=("time", np.array(["x"] * 10)))
    assert rejected(ds) == [3, 4, 9]
    assert rejected(ds, Settings(reject_flags=[2])) == [2]


@pytest.mark.parametrize(
    ("good", "bad", "attrs"), [("good", "Bad", {}), ("G", "B", {"flag_values": "G, B", "flag_meanings": "good bad"})]
)
def test_flags_as_words_and_letters(good, bad, attrs):
    assert rejected(flagged(attrs=attrs, codes=np.where(np.arange(10) == 3, bad, good))) == [3]


@pytest.mark.parametrize("flag", ["TEMP_QC", "TEMP_qc_agg"])
def test_a_bad_time_rejects_its_row_unless_most_times_are_called_bad(flag):
    ds = flagged(flag=flag, attrs=QARTOD)
    assert rejected(ds.assign(TIME_QC=("time", np.where(np.arange(10) == 6, 4, 1), QARTOD))) == [3, 4, 6, 9]
    assert rejected(ds.assign(TIME_QC=("time", np.full(10, 9), QARTOD))) == [3, 4, 9]


def test_epic_components_fail_with_their_speed_unless_they_have_their_own_flag():
    ds = flagged("U_320", "QCS_5300")
    assert rejected(ds, name="U_320") == [5]
    assert rejected(ds.assign(QCU_5320=("time", np.full(10, 2))), name="U_320") == []


def test_rejected_values_are_filled_and_kept_and_the_flags_stay():
    ds = flagged(attrs=QARTOD)
    filled = fill(ds)
    assert (where(filled, "TEMP", 1), where(filled, "TEMP", 9)) == ([3, 4], [9])
    np.testing.assert_array_equal(filled.TEMP_original[[3, 4, 9]], ds.TEMP[[3, 4, 9]])
    np.testing.assert_allclose(filled.TEMP[2:6], np.linspace(*ds.TEMP.values[[2, 5]], 4))
    assert filled.TEMP_QC.identical(ds.TEMP_QC)


def test_epic_quality_and_source_go_by_code():
    ds = flagged("STH_71", "QST_5071").assign(SST_6071=("time", np.roll(np.arange(10), -1)))
    assert rejected(ds, name="STH_71") == [0, 5]
    (panel,) = read_record(ds).panels
    assert panel.labels == ("STH_71",)
    assert np.flatnonzero(np.isnan(panel.values)).tolist() == [0, 2, 5, 6, 7]


@pytest.mark.parametrize(("provider", "learned"), [("OceanSITES", False), ("IMOS-1.4", True)])
def test_what_the_provider_interpolated_is_kept_but_not_learned(provider, learned):
    ds = flagged().assign_attrs(Conventions=provider)
    filled = fill(ds)
    assert np.isfinite(read_record(ds).panels[0].values[8, 0]) == learned
    assert (filled.TEMP[8], filled.TEMP_fill_flag[8]) == (ds.TEMP[8], 0)


def test_a_flag_judges_its_own_variable_only():
    ds = flagged("TEMP_HR", "TEMP_HR_QC", QARTOD).assign(TEMP=("time", wave(10)))
    assert (rejected(ds), rejected(ds, name="TEMP_HR")) == ([], [3, 4, 9])


def test_a_summary_flag_outranks_single_tests():
    ds = flagged(flag="verdict", attrs=QARTOD | {"standard_name": "aggregate_quality_flag"})
    ds["flat_line"] = ("time", np.full(10, 3), QARTOD)
    ds.TEMP.attrs["ancillary_variables"] = "verdict flat_line"
    assert rejected(ds) == [3, 4, 9]


def test_the_user_chooses_flags_and_periods():
    ds = flagged(attrs=QARTOD)
    assert rejected(ds, Settings(reject_flags=["Fail", 2])) == [2, 4]
    assert rejected(ds, Settings(reject_flags=[])) == []
    assert rejected(ds, Settings(reject_flags=[], bad_periods=[("2020-01-01 06:00", "2020-01-01T08:00+01:00")])) == [
        6,
        7,
    ]
    assert rejected(ds, Settings(bad_periods=[("2020-01-01", "2020-01-01")])) == list(range(10))
    with pytest.raises(InputError, match="choose from: pass, not_evaluated"):
        fill(ds, Settings(reject_flags=["bad"]))


def test_repeated_and_backward_rows_merge_and_the_good_value_wins_with_its_flag():
    time = stamps(4)[[3, 1, 0, 1, 2, 2, 3, 0]]
    values, codes = holed([0, 99, 10, 11, 12, 50, 13, 10], 0), [9, 4, 1, 2, 1, 1, 1, 1]
    filled = fill(record(time, TEMP=values, TEMP_QC=(codes, QARTOD)))
    assert filled.TEMP.values.tolist() == [10, 11, 12, 13]
    assert filled.TEMP_QC.values.tolist() == [1, 2, 1, 1]
    assert "dropped in repeated rows that disagree" in summarise(filled).note[0]


def test_the_summary_counts_and_gives_reasons():
    values, codes = holed(wave(50), slice(3), 10, slice(20, 30)), np.where(np.arange(50) == 40, 4, 1)
    ds = record(stamps(50), a=values, a_qc=(codes, QARTOD), b=values, b_flag=codes, c=values * np.nan)
    table = summarise(fill(ds, max_gap="3h")).set_index("variable")
    assert table.drop(columns="note").values.tolist() == [[35, 0, 1, 2, 13], [36, 0, 0, 1, 13], [0, 0, 0, 0, 50]]
    assert "10 values left empty in gaps longer than 3h (--max-gap)" in table.note["a"]
    assert "3 values left empty before the first" in table.note["a"]
    assert "b_flag not applied" in table.note["b"]
    assert table.note["c"] == "50 values left empty as the series was never observed"


BAD = np.arange(60) // 5 == 4


def table(**columns):
    return record(stamps(60), **columns)


def switch(good, bad, where=BAD):
    return np.where(where, bad, good)


ARM_BITS = {"flag_method": "bit", "bit_1_assessment": "Indeterminate", "bit_3_assessment": "Bad"}
SENTENCES = {"flag_masks": [1, 2], "flag_meanings": ["Low.", "Is high."], "flag_assessments": ["Indeterminate", "Bad"]}
PMEL_LEGEND = {"epic_code": 5041, "description": "0=missing data, 2=standard, 3=lower, 4=questionable"}
IMOS = {"flag_values": [1, 4], "flag_meanings": "good bad"}
PROVIDERS_FLAGS = {  # the record, and the variables that lose the bad rows
    "NERRS": (table(Sal=wave(60), F_Sal=switch("<0> (CRE)", "<-3> [SSM]"), Temp=wave(60), F_Temp=["<0>"] * 60), "Sal"),
    "MEDS": (table(Q_FLAG=switch(6.0, 4.0), VCAR=wave(60), VTPK=wave(60), WSPD=wave(60)), "VCAR VTPK"),
    "CDIP": (table(waveHs=wave(60), waveFlagPrimary=switch(2, 4), sstTemperature=wave(60)), "waveHs"),
    "CO-OPS level": (table(Water_Level=wave(60), F=np.zeros(60), L=switch(0.0, 1.0)), "Water_Level"),
    "CO-OPS air": (table(Air=wave(60), X=np.zeros(60), N=switch(0, 1), R=np.zeros(60)), "Air"),
    "NDBC ADCP": (table(water_spd=wave(60), flag1=switch(3, 1), flag2=switch(3, 3)), "water_spd"),
    "TAO": (table(SST=wave(60), Q=switch(2, 5), S=switch(5, 5)), "SST"),
    "USGS": (table(**{"69928_00060": wave(60), "69928_00060_cd": switch("A:R", "P Eqp")}), "69928_00060"),
    "ECCC": (table(Temp=wave(60), Temp_Flag=switch("", "M"), Dew_Point_Temp_Flag=np.full(60, np.nan)), "Temp"),
    "ARM bits": (table(x=wave(60), qc_x=(switch(1, 5), ARM_BITS)), "x"),
    "assessments": (table(x=wave(60), qc_x=(switch(1, 3), SENTENCES)), "x"),
    "PMEL's legend": (table(S_41=wave(60), QS_5041=(switch(3, 4), PMEL_LEGEND)), "S_41"),
    "singular link": (table(a=(wave(60), {"ancillary_variable": "Z_qc"}), Z_qc=(switch(1, 4), IMOS), b=wave(60)), "a"),
    "whole row": (table(a=wave(60), b=wave(60), Quality=switch("ok", "suspect")), "a b"),
    "flag after each": (table(a=wave(60), Flag=["ok"] * 60, b=wave(60), Flag_2=switch("ok", "bad")), "b"),
    "header": (table(a=wave(60), a_qc=switch(7, 8)).assign_attrs(file_header="QC: 7 = good; 8 = bad"), "a"),
}


@pytest.mark.parametrize("provider", PROVIDERS_FLAGS)
def test_a_providers_flag_rejects_its_own_variables(provider):
    ds, judged = PROVIDERS_FLAGS[provider]
    filled = fill(ds)
    assert [name for name in ds if f"{name}_original" in filled] == judged.split()
    for name in judged.split():
        np.testing.assert_array_equal(filled[f"{name}_original"].notnull(), BAD)


@pytest.mark.parametrize(
    ("meaning", "rejects"),
    [
        *((bad, True) for bad in ("hardware_fault", "outside_valid_range", "not_deployed", "improbable_value")),
        *((bad, True) for bad in ("value_is_greater_than_valid_max", "out_of_water", "sensor_error")),
        *((good, False) for good in ("no_error", "default_quality", "error_corrected", "value_below_detection")),
        *((good, False) for good in ("missing_value_interpolated", "low_battery")),
    ],
)
def test_meanings_that_spoil_a_value(meaning, rejects):
    ds = flagged(attrs={"flag_values": [0, 1], "flag_meanings": f"good {meaning}"}, codes=np.arange(10) // 9)
    assert rejected(ds) == [9] * rejects


def test_columns_that_only_share_a_flags_name_are_measurements():
    ds = table(WL=wave(60), L=wave(60), F_drag=wave(60), Q=wave(60), S=wave(60))
    assert read_record(ds).panels[0].labels == ("WL", "L", "F_drag", "Q", "S")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({"a_qc": switch(0, 7)}, ("a_qc", "for want of meanings")),
        ({"QC1": switch(0, 7), "QC2": switch(0, 7)}, ("QC2", "for want of a link")),
        ({"a_qc": (switch(1, 7), IMOS)}, ("a_qc", "where the code is 7")),
        (
            {"a_qc": (switch(0, 3), {"flag_masks": [1, 2], "flag_meanings": "low_battery ok"})},
            ("a_qc", "where the code is low_battery"),
        ),
    ],
)
def test_a_flag_that_cannot_be_applied_is_named_in_the_table_and_the_log(flags, said, caplog):
    filled = fill(table(a=wave(60), b=wave(60), **flags))
    assert " not applied ".join(said) in " ".join(summarise(filled).note)
    assert all(part in caplog.text for part in said)


def test_the_user_links_a_flag_and_gives_its_meanings(caplog):
    ds = table(a=wave(60), b=wave(60), b_qc=(switch(1, 4), IMOS), state=switch(2.5, 7))
    settings = Settings(flags={"a": ["state"], "b": []}, flag_meanings={"state": {7: "bad"}})
    filled = fill(ds, settings)
    assert (int(filled.a_original.count()), "b_original" in filled, "state_fill_flag" in filled) == (5, False, False)
    assert "b_qc" not in caplog.text


@pytest.mark.parametrize(
    "others",
    [
        {"QQQ": switch(222, 252), "SSS": switch(555, 111)},
        {"SD": switch(22, 52), "SD_2": switch(55, 11)},
        {"QN_9": switch(3, 10)},
        {"cast": (3.5 * np.arange(60), {"cf_role": "profile_id"})},
    ],
)
def test_codes_beside_a_measurement_are_not_filled(others):
    assert [name for name in fill(table(UWND=wave(60), **others)) if name.endswith("_fill_flag")] == ["UWND_fill_flag"]


def test_what_the_usgs_interpolated_is_kept_and_not_learned_from():
    ds = table(**{"69928_00060": wave(60), "69928_00060_cd": switch("P", "P:~")})
    np.testing.assert_array_equal(np.isnan(read_record(ds).panels[0].values[:, 0]), BAD)
    np.testing.assert_array_equal(fill(ds)["69928_00060"], wave(60))
