"""Which worker does each job, and how many seconds it rests when nothing is waiting."""

from crewmind.core.chores import Team
from crewmind.core.services import Services
from crewmind.core.workers import Job, Schedule, Scheduled
from crewmind.lifecycle.erasure.eraser import Eraser
from crewmind.lifecycle.expiry import Expiry
from crewmind.lifecycle.patterns import Patterns
from crewmind.lifecycle.tiers import Archiver, Rehydrator
from crewmind.memories.rereading import Rereader
from crewmind.reading.comparison import Comparer
from crewmind.reading.readings import Readings
from crewmind.reading.tagging import Tagging
from crewmind.retraction.backlog import Backlog
from crewmind.retraction.questions import Questions
from crewmind.retraction.release import Releaser, Undoer
from crewmind.retraction.spreading import Spreader
from crewmind.sessions.consolidation import Consolidation, TurnAger
from crewmind.sessions.reflection import Reflector
from crewmind.store.status import StaleMarker


def schedule(services: Services) -> Schedule:
    finishers = (Eraser, Spreader, Releaser, Undoer, Backlog, Questions, StaleMarker, TurnAger, Rereader)
    return {
        Job.FINISH_TASKS: Scheduled(Team(*(services[each] for each in finishers)), 2),
        Job.SWEEP: Scheduled(services[Expiry], 5),
        Job.CONSOLIDATE: Scheduled(services[Consolidation], 2),
        Job.REFLECT: Scheduled(services[Reflector], 5),
        Job.DETECT_PATTERNS: Scheduled(services[Patterns], 10),
        Job.READ: Scheduled(Team(services[Readings], services[Tagging]), 2),
        Job.DETECT_CONFLICTS: Scheduled(services[Comparer], 2),
        Job.ARCHIVE: Scheduled(services[Archiver], 3600),
        Job.REHYDRATE: Scheduled(services[Rehydrator], 5),
    }
