"""The loudness of a calibrated file, in memory that does not grow with its length: what `sonemap loudness` runs."""

import math
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sonemap.errors import UnusableAudio
from sonemap.hearing.calibration import pascals_per_unit
from sonemap.hearing.course import CURVES, Loudness, Summary
from sonemap.hearing.ear import at_the_ears
from sonemap.hearing.scales import sone_to_phon
from sonemap.hearing.time_varying import loudness_in_stretches
from sonemap.io import audio, stream
from sonemap.io.output import number_lines, replacing

FIGURE_POINTS = 3000
FIELD_NAMES = {"free": "free field", "diffuse": "diffuse field", "eardrum": "at the eardrum"}


def measure(path: Path, field: str, out: Path | None, **levels_db_spl: float | None) -> str:
    """Return the report on a file, and write its time course to `out`. A first pass calibrates it."""
    problems: list[str] = []
    try:
        length_s = stream.measure(path, problems).seconds
        gain = pascals_per_unit((samples for samples, _ in _pieces(path, problems)), **levels_db_spl)
    except UnusableAudio as error:
        raise UnusableAudio(f"{path}: {error}") from None
    if problems:
        warnings.warn(f"{path}: {'; '.join(dict.fromkeys(problems))}", stacklevel=2)

    summary = Summary()

    def stretches() -> Iterator[Loudness]:
        pressure = ((gain * samples, rate) for samples, rate in _pieces(path, []))
        with tqdm(desc="Listening", total=round(length_s), unit=" s", delay=3, leave=False, disable=None) as progress:
            for stretch in loudness_in_stretches(pressure, field):
                summary.add(stretch)
                progress.update(len(stretch.time_s) // 1000)
                yield stretch

    if out is None:
        for _ in stretches():
            pass
    elif out.suffix.lower() == ".csv":
        _write_table(stretches(), out)
    else:
        _write_figure(_outline(stretches(), length_s), f"{path.name}, {FIELD_NAMES[field]}", out)
    return _report(summary.values(), f"{length_s:.3f} s, {FIELD_NAMES[field]}, both ears summed")


def _pieces(path: Path, problems: list[str]) -> Iterator[tuple[np.ndarray, int]]:
    for samples, rate in audio.channels(frame for _, frame in stream.frames(path, 0, problems)):
        yield at_the_ears(samples.T, rate), rate


def _report(values: dict[str, float], conditions: str) -> str:
    lines = [f"Moore-Glasberg loudness of {conditions}", f"{'':<20}{'sone':>9}{'phon':>9}"]
    for name, sone in values.items():
        phon = float(sone_to_phon(sone))
        level = f"{phon:.1f}" if math.isfinite(phon) else "> 120" if sone > 1 else "< 0"
        lines.append(f"{name:<20}{sone:>9.3f}{level:>9}")
    return "\n".join(lines)


def _write_table(stretches: Iterable[Loudness], out: Path) -> None:
    with replacing(out) as file:
        file.write(
            ",".join(["time_s", *(f"{name}_sone" for name in CURVES), "short_term_phon", "long_term_phon"]) + "\n"
        )
        for one in stretches:
            values = np.column_stack(
                [*(getattr(one, name) for name in CURVES), one.short_term_phon, one.long_term_phon]
            )
            rows = zip(one.time_s.tolist(), number_lines(values, ",", digits=5), strict=True)
            file.writelines(f"{time_s:.3f},{row.replace('nan', '')}\n" for time_s, row in rows)


def _outline(stretches: Iterable[Loudness], length_s: float) -> Loudness:
    """Keep the largest value in each of a few thousand steps, which is all that a figure can show."""
    step_ms = math.ceil(1000 * (length_s + 1) / FIGURE_POINTS)
    curves, n_steps = np.zeros((len(CURVES), 2 * FIGURE_POINTS)), 0
    for stretch in stretches:
        steps = np.minimum(np.rint(1000 * stretch.time_s).astype(int) // step_ms, curves.shape[1] - 1)
        for curve, name in zip(curves, CURVES, strict=True):
            np.maximum.at(curve, steps, getattr(stretch, name))
        n_steps = steps.max(initial=n_steps - 1) + 1
    instantaneous, short_term, long_term = curves[:, :n_steps]
    return Loudness(instantaneous, short_term, long_term, np.arange(n_steps) * step_ms / 1000, length_s)


def _write_figure(loudness: Loudness, title: str, out: Path) -> None:
    from sonemap.corpus.track import printable
    from sonemap.display import style
    from sonemap.display.sound import plot_loudness

    style.apply()
    figure, (ax,) = style.panels(width=8, height=3.2)
    plot_loudness(loudness, ax=ax, title=printable(title))
    with replacing(out, binary=True) as file:
        figure.savefig(file, format=out.suffix[1:].lower())
