"""What is exposed, worked out from what each run has read, and not from the server's edges or receipts.

The server may err on the side of asking, so there are two bounds: the retractions under which a memory must be exposed,
and those under which it may be.
"""

from collections import defaultdict

from tests.invariants.entities import NAMES
from tests.invariants.model import with_earlier_versions


def _sets():
    return defaultdict(set)


def _names(memory):
    return {name for name in NAMES if name in memory.text}


def _may_restate(memory, other):
    """Where a text is lost, or two relate the same entities, the server cannot tell, and asks."""
    is_alike = memory.text == other.text or len(_names(memory) & _names(other)) == 2
    return other.subject in (None, memory.subject) and (is_alike or memory.lost or other.lost)


class Suspicion:
    def __init__(self, memories):
        self._memories = memories
        self._known_to_run, self._hinted_to_run = _sets(), _sets()
        self._given = _sets()
        """What the run of an undeclared write had read or written before it."""
        self._hinted = _sets()
        """What the server may count as well: an earlier version's reads, and a run's writes that it saw refused."""
        self._answered = _sets()
        """The causes and retractions that a memory's author has vouched against."""
        self._cleared = set()
        """Those that have had a yes, with nothing withdrawn since."""
        self._direct_only = set()
        """Those that need no longer be suspect through another suspect, since an answer or a lifting came between."""
        self._doubts_when_gone = _sets()
        self.confined = {}
        """The subject of each retraction that a confined request made."""
        self.widened = set()
        """Those of them that an unconfined answer has since carried further."""
        self._tainted_in_confinement = _sets()
        self._left_in_doubt = _sets()
        """Where a confined request has cleared its cause, a memory of another subject stays as it was."""
        self.cleared_in_confinement = False

    def read(self, run, memory):
        self._known_to_run[run].add(memory)

    def wrote(self, run, memory, is_declared):
        if not is_declared:
            self._given[memory] = set(self._known_to_run[run])
            self._hinted[memory] = (
                self._hinted_to_run[run] | self._given[memory.previous] | self._hinted[memory.previous]
            )
        is_sound = not (memory.taints or self.may()[memory])
        (self._known_to_run if is_sound else self._hinted_to_run)[run].add(memory)

    def vouched_for(self, memories):
        """It holds without a tainted cause, so it need not be asked again if that cause fails an open recheck too."""
        may = self.may()
        for each in memories:
            for cause in (cause for cause in self._given[each] if cause.taints):
                self._answered[each] |= {(cause, retraction) for retraction in cause.taints | may[cause]}
            self._direct_only.add(each)

    def cleared(self, memory):
        self.vouched_for(versions := with_earlier_versions([memory]))
        self._cleared |= versions

    def before_clearing(self, within):
        if within:
            self.cleared_in_confinement = True
            for memory, doubts in self.may().items():
                if memory.subject != within:
                    self._left_in_doubt[memory] |= doubts

    def tainted_in_confinement(self, memories, retraction):
        for each in memories:
            self._tainted_in_confinement[each].add(retraction)

    def _reaching(self, memory, retractions):
        return {each for each in retractions if self.confined.get(each, memory.subject) == memory.subject}

    def more_was_withdrawn(self):
        self._cleared.clear()

    def taint_was_lifted(self):
        self._direct_only.update(self._memories)

    def must_be_asked(self, memory):
        """Unless it is a curator's revision."""
        return set() if memory.previous and memory.previous.author != memory.author else self._met_taint(memory)

    def _met_taint(self, memory):
        """Its run had been given something that is tainted now. A run's own write may have gone without a trace."""
        causes = [cause for cause in self._given[memory] if not (cause.gone and cause.author == memory.author)]
        pairs = {(cause, retraction) for cause in causes for retraction in cause.taints} - self._answered[memory]
        under = {
            retraction
            for cause, retraction in pairs
            if cause.subject == memory.subject or retraction not in self._tainted_in_confinement[cause]
        }
        return set() if memory.taints or memory.gone else self._reaching(memory, under)

    def must(self):
        found = {}
        for memory in self._memories:
            found[memory] = self._met_taint(memory)
            if not (memory.taints or memory.gone or memory in self._direct_only):
                doubts = set().union(*(found[cause] for cause in (*self._given[memory], *memory.parents)))
                found[memory] |= self._reaching(memory, doubts)
        return found

    def may(self):
        found = {}
        for memory in self._memories:
            causes = [*self._given[memory], *self._hinted[memory], *memory.parents]
            if memory.gone:  # A stub names no run, so all that the checks had shown its author counts.
                causes += found
            alike = [each for each in self._memories if each is not memory and _may_restate(memory, each)]
            doubts = set().union(*(each.taints for each in causes + alike), *(found[each] for each in causes))
            doubts = self._reaching(memory, doubts) | (doubts & self.widened) | self._left_in_doubt[memory]
            found[memory] = set() if memory in self._cleared else doubts
            if memory.gone:  # Nobody can answer for it any more, so its readers stay in question.
                self._doubts_when_gone[memory] |= found[memory]
                found[memory] = set(self._doubts_when_gone[memory])
        return found

    def undone(self, retraction):
        self.taint_was_lifted()
        for doubts in (*self._doubts_when_gone.values(), *self._left_in_doubt.values()):
            doubts.discard(retraction)
