"""The two ways in which notebook 10 splits a corpus, where its artists allow both."""

from sonemap import classify
from sonemap.corpus.collection import Corpus
from sonemap.errors import NotApplicable
from sonemap.paper import plan
from sonemap.paper.showing import if_possible
from sonemap.playlists.profile import PROFILE


def tracks_to_classify(corpus: Corpus) -> Corpus:
    """Return the tracks of the common genres in a sample, which is smaller if more features must come from audio."""
    size = plan.CONTROL_TRACKS if corpus.can_give(PROFILE) else 2000
    return corpus.sample(size).with_genres(at_least=classify.N_FOLDS)


def both_splits(music: Corpus, *, n_runs: int, seed: int) -> dict[str, list[classify.Fold]]:
    """Return the folds by track and, unless the corpus rules them out, by artist."""
    splits = {"by track": classify.folds(music.genres, n_runs=n_runs, seed=seed)}
    with if_possible():
        if len(set(music.artists)) == len(music):
            raise NotApplicable(
                "No two tracks here are known to share an artist. So there is no split by artist, "
                "and intervals resample tracks."
            )
        splits["by artist"] = classify.folds(music.genres, artists=music.artists, n_runs=n_runs, seed=seed)
    return splits
