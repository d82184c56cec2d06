"""The errors that name a cause which the user can put right. The command line prints them without a traceback."""

from typing import NamedTuple


class SonemapError(ValueError):
    """Input that sonemap cannot use. The message says why."""


class UnusableAudio(SonemapError):
    """One clip or file cannot be analysed. In a corpus, it is skipped and the run goes on."""


class NotApplicable(SonemapError):
    """The corpus lacks what a figure or a method needs. A notebook says so and goes on."""


class Failure(NamedTuple):
    """Why a job on one file gave no result."""

    cause: str
    lasting: bool = False  # the file's content is at fault, so trying again is pointless
