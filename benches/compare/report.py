"""The table and the chart."""

import statistics

import numpy as np

from .measure import ACCURACY, PEERS

KINDS = {"matched": "same accuracy", "default": "default tolerance"}


def _row(cells, widths=(17, 23, 17, 9, 12, 8, 17, 20, 8)):
    return "| " + " | ".join(map(str.ljust, cells, widths)) + " |"


def header():
    names = ["Workload", "n x p, density", "shrinkpath (error)", *PEERS, "Speed-up"]
    names += [*(f"{peer} default (error)" for peer in PEERS), "Speed-up"]
    return _row(names) + "\n" + _row(["---"] * 2 + ["---:"] * 7)


def _digits(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.2g}" if value < 1 else f"{value:.1f}"


def _time(timing, best=None):
    text = f"{_digits(timing.seconds * 1e3)} ms"
    if timing.stopped:
        return f">{text}"
    return text if best is None else f"{text} ({timing.error(best):.0e})"


def _speedup(result, kind):
    return f"{'>' if result.fastest(kind).stopped else ''}{_digits(result.speedup(kind))}x"


def row(result):
    cells = [result.name, result.work.shape, _time(result.ours, result.best)]
    for kind, best in (("matched", None), ("default", result.best)):
        peers = map(result.peers.get, PEERS)
        cells += [_time(getattr(peer, kind), best) if peer else "-" for peer in peers]
        cells.append(_speedup(result, kind))
    return _row(cells)


def inaccurate(results):
    return [result.name for result in results if result.ours.error(result.best) > ACCURACY]


def summary(results):
    lines = []
    for kind, words in KINDS.items():
        mean = statistics.geometric_mean(result.speedup(kind) for result in results)
        closest = sorted(results, key=lambda result: result.speedup(kind))[:5]
        listed = ", ".join(f"{result.name} {_speedup(result, kind)}" for result in closest)
        lines.append(f"Fastest peer, {words}: geometric mean {mean:.1f}x; closest: {listed}.")
    versions = {name: peer.version for result in results for name, peer in result.peers.items()}
    lines.append("Peers: " + ", ".join(map(" ".join, versions.items())) + ".")
    if missed := inaccurate(results):
        lines.append(f"shrinkpath's error is over {ACCURACY:g} on: {', '.join(missed)}.")
    return "\n".join(lines)


def draw(results, file):
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    figure = Figure(figsize=(8, 1.5 + 0.42 * len(results)), layout="constrained")
    ax, rows = figure.subplots(), np.arange(len(results))
    for kind, shift, color in (("matched", -0.19, "#1f5fa6"), ("default", 0.19, "#a9bfd6")):
        ratios = np.array([result.speedup(kind) for result in results])
        label = f"peer at {'its' if kind == 'default' else 'the'} {KINDS[kind]}"
        bars = ax.barh(rows + shift, ratios - 1, 0.38, left=1, color=color, label=label)
        ax.bar_label(bars, [_speedup(result, kind) for result in results], padding=3, fontsize=8)
    ax.axvline(1, color="black", linewidth=0.8)
    ax.set_yticks(rows, [f"{result.name}\n{result.work.shape}" for result in results], fontsize=8)
    ax.set(xscale="log", ylim=(len(results) - 0.4, -0.6))
    # Room for the labels, on the left too where a peer is ahead.
    least, most = ax.dataLim.intervalx
    ax.set_xlim(least / (1.6 if least < 1 else 1), most * 1.5)
    ax.set_xlabel("Time of the faster of glmnet and scikit-learn, over shrinkpath's (one thread)")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}x")
    ax.xaxis.set_minor_formatter("")
    ax.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    file.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(file, dpi=120)
