"""The `crewmind` command with small steps, so that a few dozen memories give a kill many places to fall."""

from functools import partial
from unittest.mock import patch

from benchmarks.steps import step_sizes
from crewmind.cli import main
from crewmind.core.chores import Chore

STEP = 5

if __name__ == "__main__":
    for name, size in step_sizes(STEP, mark_step=2 * STEP, finished_at_once=STEP).items():
        patch(name, size).start()
    patch("crewmind.lifecycle.expiry.Chore", partial(Chore, batch=STEP)).start()
    main()
