import pytest

from crewmind.nlp.judge import Judge
from crewmind.nlp.models.language import OptionalLlm
from tests.servers import CROSS_ENCODERS


@pytest.fixture(scope="package")
def judge():
    return Judge(CROSS_ENCODERS, OptionalLlm(None))
