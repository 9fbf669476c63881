"""List the faults of a record's sensors."""

from collections.abc import Hashable

import pandas as pd
import xarray as xr

from ocean_gapfill.cf.settings import Period, Settings
from ocean_gapfill.cf.settings_text import as_toml
from ocean_gapfill.record import read_record
from ocean_gapfill.record.findings import findings_table, time_text
from ocean_gapfill.screen.screening import screen_together

_REVIEW_HEADING = """\
The findings of `ocean-gapfill check`. Pass this file to `fill --settings`, which rejects and fills them.
Where the readings are sound, move the line to good_periods.
To leave a bad period empty, copy its line to leave_periods too.
Delete a line to leave its readings as they are, in doubt."""


def find_faults(ds: xr.Dataset | xr.DataArray | pd.DataFrame, settings: Settings | None = None) -> pd.DataFrame:
    """Find the stretches in which a sensor seems to be at fault.

    Each series is compared with what its own past and future, and the other series, predict of it. What several
    instruments see, or what comes and goes by degrees, is an event and is not listed. `fill_gaps` uses the same screen.

    Parameters
    ----------
    ds
        The record. Values that are already rejected, by a flag or by the settings, are not looked at.
    settings
        What you know of the record. Readings in `good_periods` are never listed.

    Returns
    -------
    pandas.DataFrame
        One row for each finding, by series and time.

        - `variable`: the series' label
        - `start`, `end`: the times of its first and last reading
        - `kind`: `spike`, `stuck`, `step`, `drift` (which includes fouling), `noise`, `out_of_water` or `out_of_range`
        - `size`, `units`: how far off it reads; for noise the scatter, and for a stuck sensor the usual change
        - `readings`: their number
        - `sure`: whether no event could look like it. `fill_gaps` gives those readings flag 4.
        - `reason`: one sentence

    Examples
    --------
    >>> import numpy as np
    >>> sst = 15 + np.random.default_rng(0).normal(0, 0.1, 500).cumsum()
    >>> sst[200] += 3
    >>> find_faults(xr.DataArray(sst, {"time": np.arange(500)}, name="sst"))[["variable", "start", "end", "kind"]]
      variable  start  end   kind
    0      sst    200  200  spike
    """
    record = read_record(ds, settings)
    return findings_table(record, screen_together(record.panels))


def review_text(findings: pd.DataFrame, settings: Settings | None = None) -> str:
    """The findings as a settings file, each a bad period, after the settings that they were found with."""
    given = (settings or Settings()).given()
    periods = [
        Period(time_text(row["start"]), time_text(row["end"]), (row["variable"],), f"{row['kind']}: {row['reason']}")
        for row in findings.to_dict("records")
    ]
    earlier = given.get("bad_periods", [])
    verdicts = ["sure" if sure else "doubted" for sure in findings["sure"]]
    review = Settings.from_mapping(given | {"bad_periods": [*earlier, *periods]})
    comments: dict[Hashable, str] = {
        ("bad_periods", position): verdict for position, verdict in enumerate(verdicts, len(earlier))
    }
    text = as_toml(review, _REVIEW_HEADING, comments)
    unused = [name for name in ("bad_periods", "good_periods", "leave_periods") if not getattr(review, name)]
    return text + "".join(f"\n{name} = [\n]\n" for name in unused)
