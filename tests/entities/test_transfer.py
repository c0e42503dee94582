"""An export holds no entities, so an import has to give them back from its memories."""

from tests.entities.asking import known, stating, triples
from tests.exports import export, key_for, load


def test_an_import_gives_back_types_aliases_relations_and_endings(admin, ada, write, new_crew):
    *_, wrong = write(
        "Noor Aziz owns tariff-api.",
        stating("pricer", "SAME_AS", "tariff-api"),
        stating("pricer", "DEPENDS_ON", "ledger"),
        "Noor is passing tariff-api on to Emre",
        stating("pricer", "DEPENDS_ON", "ledger", ended=True),
        stating("pricer", "SAME_AS", "mailer"),
    )
    ada.retract(wrong)

    def seen_by(agent):
        entity = known(agent, "pricer")
        lists = (
            [(*triples([f]), f["validFrom"], f["validUntil"]) for f in entity[n]] for n in ("facts", "formerFacts")
        )
        return {entity["name"], *entity["aliases"]}, entity["type"], *lists

    before, other = seen_by(ada), new_crew()
    load(other, export(admin, wholeCrew=True))
    for worker in ("READ", "DETECT_CONFLICTS"):
        other.work(worker)
    assert seen_by(key_for(other, "ada")) == before
    assert (before[:2], len(before[3])) == (({"pricer", "tariff-api"}, "THING"), 2)
