"""How often `causal_graph` finds true links and false ones, on simulated systems whose links are known.

    python -m benchmarks.causes rates    the false discovery rate and the power
    python -m benchmarks.causes pcmci    beside tigramite's PCMCI, which must be installed for this alone (it is GPL)

A second argument, such as 0.1, runs only that share of the records.
"""

import sys
import time
from functools import partial

import numpy as np

import ocean_gapfill as og
from tests.causality import systems
from tests.causality.systems import dataset, outages, red_noise, scattered_gaps, water_column, with_lags, with_noise

LONGEST_DELAY = 8  # of the simulated links. PCMCI is told it, and `causal_graph` searches its default 24 steps.


def six_variables(rng):
    return scattered_gaps(systems.six_variables(10_000, rng), 0.3, rng), list(systems.SIX)


def seasonal(rng):
    cycle = 20 * np.sin(2 * np.pi * np.arange(1500)[:, None] / 365.25 + rng.uniform(0, 2, 6))
    return scattered_gaps(red_noise(6, 1500, rng) + cycle, 0.3, rng), []


def stormy(rng):
    storms = np.exp(0.3 * red_noise(1, 2000, rng))
    return scattered_gaps(storms * (red_noise(6, 2000, rng, 0.8) + rng.normal(size=(2000, 6))), 0.3, rng), []


def slow(rng):
    return scattered_gaps(red_noise(6, 730, rng, 0.98), 0.4, rng), []


def depths(count, rows, lose, share, rng):
    return lose(water_column(count, rows, rng), share, rng), [(i, i + 1) for i in range(count - 1)]


def network(rng, size=6, rows=2000, weights=(0.1, 0.4), second_order=False, noise=0.0, lose=None, share=0.0):
    coefficients, delays = systems.random_network(size, rng, LONGEST_DELAY, second_order, weights)
    values = with_noise(with_lags(coefficients, rows, rng), noise, rng)
    return lose(values, share, rng) if lose else values, delays


# Each system, the number of records, and options
RATES = {
    "six-variable system, 10,000 steps, 30% missing": (six_variables, 50, {}),
    "six unrelated series with an annual cycle, 1,500 days, 30% missing": (seasonal, 200, {}),
    "the same, with `remove_cycles=False`": (seasonal, 50, {"remove_cycles": False}),
    "six unrelated series with shared storms, 2,000 steps, 30% missing": (stormy, 200, {}),
    "six unrelated slow series (φ = 0.98), 730 steps, 40% missing": (slow, 200, {}),
    "13 depths, 5,000 steps, half lost in outages of 100 steps": (partial(depths, 13, 5000, outages, 0.5), 20, {}),
    "13 depths, 5,000 steps, half lost at random": (partial(depths, 13, 5000, scattered_gaps, 0.5), 20, {}),
    "13 depths, 730 steps, half lost at random": (partial(depths, 13, 730, scattered_gaps, 0.5), 50, {}),
    "100 unrelated series, 500 steps": (lambda rng: (red_noise(100, 500, rng, 0.7), []), 20, {}),
    "six series with delays, second-order memory and 20% lost": (
        partial(network, second_order=True, lose=outages, share=0.2),
        100,
        {},
    ),
    "200 depths, 3,000 steps, 30% missing": (partial(depths, 200, 3000, scattered_gaps, 0.3), 2, {}),
}
NETWORKS = {
    "delays of 1 to 8 steps": network,
    "delays, second-order memory": partial(network, second_order=True),
    "delays, sensor noise of 20%": partial(network, noise=0.2),
    "delays, 20% lost in outages": partial(network, lose=outages, share=0.2),
    "delays, 10% lost at random": partial(network, lose=scattered_gaps, share=0.1),
    "delays, second-order memory, noise and both kinds of gap": partial(
        network,
        second_order=True,
        noise=0.2,
        lose=lambda values, share, rng: scattered_gaps(outages(values, 0.2, rng), 0.1, rng),
    ),
    "strong links, sensor noise of 30%, 5,000 steps": partial(network, rows=5000, noise=0.3, weights=(0.25, 0.6)),
    "delays, 500 steps only": partial(network, rows=500),
    "delays, 12 series": partial(network, size=12),
}


def our_links(values, **options):
    """The delay of each (source, target)."""
    graph = og.causal_graph(dataset(values), **options)
    return {(int(source[1:]), int(target[1:])): delay for source, target, delay in graph.edges(data="delay")}


def pcmci_links(values):
    """With partial correlations, at false discovery rates of 5%, 1% and 0.1%, of which the best in hindsight counts."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    search = PCMCI(DataFrame(np.nan_to_num(values, nan=-9e9), missing_flag=-9e9), ParCorr())
    try:
        result = search.run_pcmci(tau_min=1, tau_max=LONGEST_DELAY, pc_alpha=0.05, fdr_method="fdr_bh")
    except ValueError:  # no complete rows are left for one of its tests
        return [{}] * 3
    least, delay = result["p_matrix"][..., 1:].min(axis=2), abs(result["val_matrix"][..., 1:]).argmax(axis=2) + 1
    np.fill_diagonal(least, 1)
    return [{(int(i), int(j)): delay[i, j] for i, j in np.argwhere(least <= rate)} for rate in (0.05, 0.01, 0.001)]


def f1(found, true):
    return 2 * len(found.keys() & true.keys()) / (len(found) + len(true))


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def rates(share):
    print("| system | records | true links found | false discovery rate |\n|" + " --- |" * 4)
    for name, (simulate, records, options) in RATES.items():
        rng, power, false = np.random.default_rng(0), [], []
        for _ in range(records := max(round(share * records), 1)):
            values, true = simulate(rng)
            found = our_links(values, resamples=0, **options).keys()
            power.append(len(found & true) / max(len(true), 1))
            false.append(len(found - true) / max(len(found), 1))
        print(f"| {name} | {records} | {f'{np.mean(power):.0%}' if true else '–'} | {np.mean(false):.1%} |", flush=True)


def beside_pcmci(share):
    print("| system | F1 | PCMCI's F1 | at its best rate | exact delays | PCMCI's | times faster |\n|" + " --- |" * 7)
    warm_up = network(np.random.default_rng(0), size=3, rows=300, lose=scattered_gaps, share=0.1)[0]
    our_links(warm_up), pcmci_links(warm_up)
    for name, simulate in NETWORKS.items():
        rng, scores, seconds, exact = np.random.default_rng(1), [], [], ([], [])
        for _ in range(max(round(share * 10), 1)):
            values, true = simulate(rng)
            (ours, our_time), (theirs, their_time) = timed(our_links, values), timed(pcmci_links, values)
            scores.append([f1(found, true) for found in (ours, *theirs)])
            seconds.append([our_time, their_time])
            for hits, found in zip(exact, (ours, theirs[0]), strict=True):
                hits += [found[link] == true[link] for link in found.keys() & true.keys()]
        (ours, *theirs), (our_time, their_time) = np.mean(scores, axis=0), np.sum(seconds, axis=0)
        cells = [f"{score:.2f}" for score in (ours, theirs[0], max(theirs))] + [
            f"{np.mean(hits):.0%}" for hits in exact
        ]
        print(f"| {name} | {' | '.join(cells)} | {their_time / our_time:.0f} |", flush=True)


if __name__ == "__main__":
    {"rates": rates, "pcmci": beside_pcmci}[sys.argv[1]](float(sys.argv[2]) if len(sys.argv) > 2 else 1.0)
