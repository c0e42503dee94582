from contextlib import closing

import pytest

from crewmind.nlp.judge import Judge
from crewmind.nlp.models.cross_encoders import CrossEncoders
from crewmind.nlp.models.language import Consultant
from crewmind.runtime.settings import DEFAULT_CROSS_ENCODERS


@pytest.fixture(scope="package")
def judge():
    with closing(CrossEncoders(*DEFAULT_CROSS_ENCODERS)) as models:
        yield Judge(models, Consultant(None))
