"""Remove patients or a dataset, with all that was derived from them."""

from collections.abc import Sequence

from careflow.cypher import chains, store
from careflow.cypher.database import Database
from careflow.cypher.studies import StoredStudy
from careflow.errors import InputError
from careflow.progress import Progress


def forget_patients(database: Database, dataset: store.Dataset, ids: Sequence[str]) -> int:
    """Returns how many cases went. The patients themselves go last, so a run that is cut short can be repeated."""
    known = set(chains.read_patients(database, dataset, ids)["patient"])
    if unknown := [patient for patient in ids if patient not in known]:
        raise InputError(f'Dataset "{dataset.name}" has no patient "{unknown[0]}". Nothing was removed.')
    named = {"dataset": dataset.name, "ids": list(ids)}
    cases = database.read("cases_of_patients", **named)[0]["cases"]
    for name in store.studies(database, dataset.name):
        study = StoredStudy(database, dataset.name, name)
        remaining = study.read("pathways_of_others", ids=list(ids))[0]["keys"]
        for title in study.kept_names():
            table = study.kept(title)
            assert table is not None
            gone = table.reindex(columns=["case", "patient"]).isin({"case": cases, "patient": list(ids)}).any(axis=1)
            if "key" in table:
                gone |= ~table["key"].isin(remaining)
            study.keep(title, table[~gone])
    database.write_together(
        ("drop_packs", named), ("forget_patients", named), ("drop_mined", named), store.saving(dataset.changed())
    )
    return len(cases)


def forget_dataset(database: Database, dataset: store.Dataset, progress: Progress) -> int:
    """Returns how many cases went. Until it ends, the dataset is marked so that nothing analyses or loads it."""
    database.write_together(store.saving(dataset.changed(unfinished=store.FORGETTING)))
    cases = chains.read_cases(database, dataset, chains.touched_since(database, dataset, 0)["case"].tolist())
    for rows in chains.batches(cases["_events"].to_numpy(), chains.EVENTS_PER_WRITE):
        progress("Removing cases", rows.start, len(cases))
        database.write("forget_cases", dataset=dataset.name, ids=cases["case"][rows].tolist())
    progress("Removing cases", len(cases), len(cases))
    while database.write("forget_rest", dataset=dataset.name)[0]["removed"]:
        pass
    database.write("forget_dataset", dataset=dataset.name)
    return len(cases)
