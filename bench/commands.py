"""What the user waits for: whole processes, in wall time."""

from argparse import Namespace

from bench.timing import heading, process, row, sonemap


def run(options: Namespace) -> None:
    scratch, folder = options.scratch, options.folder
    heading("Commands", "Command", "Measured")
    row("`sonemap --help`", f"{min(sonemap('--help')[0] for _ in range(5)):.2f} s")
    row("`import sonemap`", f"{min(process('-c', 'import sonemap')[0] for _ in range(5)):.2f} s")
    row("`sonemap figures`", f"{sonemap('figures', '--out', scratch / 'figures')[0]:.0f} s")
    seconds, _ = sonemap("figures", folder, "--out", scratch / "from-audio", cache=scratch / "empty")
    row("The same from the audio and an empty store", f"{seconds:.0f} s")
    one, two = (sonemap("analyse", folder, "--jobs", jobs, cache=scratch / f"jobs{jobs}")[0] for jobs in (1, 2))
    row("`sonemap analyse`, two cores against one", f"{one / two:.2f} × ({two:.0f} s against {one:.0f} s)")
