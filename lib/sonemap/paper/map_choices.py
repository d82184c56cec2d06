"""Which maps the figures of Mayer et al. show, on a corpus that may lack some of the paper's feature sets."""

from sonemap.corpus.collection import Corpus
from sonemap.errors import NotApplicable
from sonemap.features.table import FEATURE_SETS, PAPER_SETS, FeatureSet, title
from sonemap.paper.showing import listed, say


def usual_pair(corpus: Corpus) -> list[str]:
    """Return RP and SSD, or the two sets that stand in for them."""
    available = corpus.feature_sets()
    return ["rp", "ssd"] if {"rp", "ssd"} <= set(available) else available[1::-1]


def seed_of(name: str, corpus: Corpus, seed: int) -> int:
    """Return the seed of a set's map, which is the same in every figure.

    No two sets share one, or their maps would start from the same tracks and agree a little for that reason alone.
    """
    order = dict.fromkeys([*usual_pair(corpus), "ssd+rh", "marsyas", "rh", *corpus.sets, name])
    return seed + list(order).index(name)


def sets_to_show(corpus: Corpus) -> list[str]:
    """Return the sets that take no listening level, if there are any, and name the paper's that are missing."""
    available = corpus.feature_sets()
    if missing := [title(name) for name in PAPER_SETS if name not in available]:
        say(f"This corpus lacks {listed(missing)}, so nothing here is computed from them.")
    return corpus.feature_sets(blind_to_level=True) or available


def sets_to_reseed(sets: list[str]) -> list[str]:
    """Return the sets of Fig. 3, or else the first two."""
    return [name for name in ("rp", "marsyas") if name in sets] or sets[:2]


def pair_to_compare(corpus: Corpus, source: str, target: str) -> tuple[str, str]:
    """Return the pair asked for, unless that is the paper's and the corpus lacks it."""
    if (source, target) != ("rp", "ssd"):
        return source, target
    pair = usual_pair(corpus)
    if len(pair) < 2:
        raise NotApplicable(f"This needs two feature sets, and {corpus.name} has one.")
    if pair != [source, target]:
        say(f"This corpus lacks RP or SSD, so we go from {title(pair[0])} to {title(pair[1])}.")
    return pair[0], pair[1]


def pairs_to_compare(corpus: Corpus, source: str, target: str) -> list[tuple[str, str]]:
    """Return this pair, those that the paper mentions, and the source against each set of the user's own."""
    available = corpus.feature_sets()
    mentioned = [("rp", "ssd+rh"), ("rp", "marsyas"), ("rh", "marsyas")]
    possible = [pair for pair in mentioned if set("+".join(pair).split("+")) <= set(available)]
    if impossible := [f"{title(a)} against {title(b)}" for a, b in mentioned if (a, b) not in possible]:
        say(f"For lack of a set, these are left out: {listed(impossible)}.")
    own = [(source, name) for name in available if name not in (*FEATURE_SETS, source)]
    return list(dict.fromkeys([(source, target), *possible, *own]))


def sets_from_audio(corpus: Corpus) -> dict[str, FeatureSet]:
    """Return the sets that can be computed for a sound that is not in the corpus."""
    sets = {name: corpus.sets[name] for name in corpus.feature_sets() if corpus.sets[name].feature.compute}
    if not sets:
        corpus.require_audio("Altering the sound")
    return sets


def require_genres(corpus: Corpus) -> None:
    if not any(corpus.genres):
        raise NotApplicable(f"This figure is about genres, and {corpus.name} has no genre labels.")
