"""Fits the ranking weights."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.tuning.trials import FOLDS, Trial
from crewmind.recall.matching import Column
from crewmind.recall.signals import EVIDENCE, SIGNALS

# The public sets say little or nothing about these, so they have floors that are set by judgement.
FLOORS = {"derivation": 1.5, "named_entity": 0.2, "linked_entity": 0.2, "identifiers": 0.8, "standalone": 0.3}
# Only chats with an assistant show these. The `roles` table chooses them.
FLOORS |= {"own_words": 0.6, "long_reply": 2.0}
# Only the generated chains show these, and they were chosen with those in view.
FLOORS |= {"bridge": 2.0, "second_bridge": 1.5}

_SHARPNESS = 5
_FIRST_PLACE = 0.15
_SHRINKAGE = 5e-4
# Conversations are the harder case, and the fixtures are there as guards.
_WEIGHT_BY_CUT = {10: 1.0, 5: 0.4, 1: 0.5}


def held_out(trials: Sequence[Trial], without: Collection[str] = ()) -> list[Column]:
    """For each fold, weights that were fitted without it."""
    return [fit([trial for trial in trials if trial.fold != fold], without) for fold in range(FOLDS)]


def fit(trials: Sequence[Trial], without: Collection[str] = ()) -> Column:
    bounds = [
        (0, 0) if signal.name in without else (FLOORS.get(signal.name, 0) * scale, None)
        for signal, scale in zip(SIGNALS, _scales(), strict=True)
    ]
    start = np.full(len(SIGNALS), 0.3)
    result = minimize(_Loss(trials), start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7})
    return np.asarray(result.x / _scales())


def _scales() -> Column:
    """Boosts are fitted as logits, so that one shrinkage suits both kinds of weight."""
    return np.where(np.arange(len(SIGNALS)) < len(EVIDENCE), 1.0, _SHARPNESS)


class _Loss:
    """A smooth count of the evidence that ranks below the cut, plus some cross-entropy for the order above it."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        values = np.hstack([trial.values for trial in trials]).astype(np.float32)
        self._evidence, self._boosts = np.split(values, [len(EVIDENCE)])
        rows, rivals, shares, cuts = [], [], [], []
        start = 0
        for trial in trials:
            pool = np.arange(start, start + len(trial.pool.candidates))
            start += len(pool)
            for row, candidate in zip(pool, trial.pool.candidates, strict=True):
                if candidate.id in trial.query.evidence:
                    rows.append(row)
                    rivals.append(pool)
                    shares.append(_WEIGHT_BY_CUT[trial.cut] / len(trial.query.evidence) / len(trials))
                    cuts.append(trial.cut)
        self._rows, self._shares, self._cuts = np.array(rows), np.array(shares), np.array(cuts)
        # One pair for each piece of evidence and each candidate in its pool.
        self._rival = np.concatenate(rivals)
        self._owner = np.repeat(np.arange(len(rows)), [len(pool) for pool in rivals])

    def __call__(self, weights: Column) -> tuple[float, Column]:
        added, multiplied = np.split(weights.astype(np.float32), [len(EVIDENCE)])
        evidence = 1 + added @ self._evidence
        logits = (_SHARPNESS * np.log(evidence) + multiplied @ self._boosts).astype(float)
        odds = np.exp(logits[self._rival] - logits[self._rows][self._owner])
        beaten = odds**2 / (1 + odds**2)
        ranks, total_odds = np.bincount(self._owner, beaten) + 0.5, np.bincount(self._owner, odds)
        missed = expit(2 * np.log(ranks / self._cuts))
        loss = self._shares @ (4 * missed + _FIRST_PLACE * np.log(total_odds)) + _SHRINKAGE * weights @ weights

        by_pair = (self._shares * 16 * missed * (1 - missed) / ranks)[self._owner] * beaten * (1 - beaten)
        by_pair += (self._shares * _FIRST_PLACE / total_odds)[self._owner] * odds
        by_logit = np.bincount(self._rival, by_pair, len(logits))
        by_logit[self._rows] -= np.bincount(self._owner, by_pair)
        slopes = by_logit.astype(np.float32)
        gradient = np.concatenate([self._evidence @ (slopes * _SHARPNESS / evidence), self._boosts @ slopes])
        return float(loss), gradient + 2 * _SHRINKAGE * weights
