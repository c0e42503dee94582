"""The tree, against RFC 6962's test vectors, and its proofs."""

from itertools import combinations

import pytest

from crewmind.core import merkle

pytestmark = pytest.mark.unit

DATA = ["", "00", "10", "2021", "3031", "40414243", "5051525354555657", "606162636465666768696a6b6c6d6e6f"]
LEAVES = [merkle.leaf(bytes.fromhex(each)) for each in DATA]


def test_the_root_is_certificate_transparencys():
    assert merkle.root(LEAVES).hex() == "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328"


@pytest.mark.parametrize("size", range(2, 9))
def test_a_proof_leads_to_the_root_and_to_that_of_any_start_that_ends_with_a_shown_leaf(size):
    for places in combinations(range(size), 2):
        proof, shown = merkle.proof(LEAVES[:size], places), {place: LEAVES[place] for place in places}
        for length in (size, *(place + 1 for place in places)):
            assert merkle.root_from(length, shown, proof) == merkle.root(LEAVES[:length])
        whole = {(0, size): merkle.root(LEAVES[:size])}
        assert merkle.root_from(size, shown | {places[0]: merkle.leaf(b"forged")}, proof | whole) != whole[0, size]
