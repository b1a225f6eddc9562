import csv
import io
import time
from dataclasses import replace

import pytest
from building import ADMIN, decision, intruder, move_in, on_disk, walk_of
from msgspec import to_builtins

from gaitgate.core.actions import Alert, AlertKind, Outcome, UnlockConfirmed
from gaitgate.core.events import Moment
from gaitgate.edges.admin import log, phones, privacy, residents
from gaitgate.edges.admin.log import Query
from gaitgate.edges.store.audit import Kind
from gaitgate.edges.store.store import DAY_S, Store
from gaitgate.errors import GaitgateError

LATER = time.time() + 91 * DAY_S
TAMPERING = [
    "UPDATE audit SET text = 'nothing happened' WHERE id = 3",
    "UPDATE audit SET wall = 0 WHERE id = 1",
    "UPDATE audit SET resident = 'owner', actor = 'admin-2' WHERE id = 7",
    "UPDATE audit SET kind = 'erased', text = '', detail = '{}', gate = NULL, resident = NULL, "
    "phone = NULL, actor = NULL WHERE id = 3",
    "DELETE FROM audit WHERE id = 3",
    "DELETE FROM audit WHERE id = 1",
    "DELETE FROM audit WHERE id > 8",
    "DELETE FROM audit",
    "DELETE FROM audit; DELETE FROM audit_ends",
    "DELETE FROM audit WHERE id > 8; "
    "UPDATE audit_ends SET (last_id, last_link) = (SELECT id, link FROM audit WHERE id = 8)",
    "UPDATE audit_ends SET (pruned_id, pruned_link) = (SELECT id, link FROM audit WHERE id = 2); "
    "DELETE FROM audit WHERE id <= 2",
    "INSERT INTO audit SELECT 11, wall, kind, gate, resident, phone, actor, text, detail, link, "
    "seal FROM audit WHERE id = 10",
]


@pytest.mark.parametrize("tampering", TAMPERING)
def test_tampering_is_caught_and_later_work_does_not_hide_it(store, config, keyless, tampering):
    move_in(store, config, "owner")
    move_in(store, config, "visitor")
    assert store.audit.verify().faults == []
    keyless.executescript(tampering)
    assert store.audit.verify().faults
    store.record_decision(decision("visitor"), None)
    assert store.audit.verify().faults
    privacy.erase_resident(store, ADMIN, "owner")
    assert store.audit.verify().faults
    store.prune(time.time())
    assert store.audit.verify().faults


def test_backdating_entries_so_that_retention_drops_them_is_caught(store, owner, keyless):
    keyless.execute("UPDATE audit SET wall = 0")
    store.prune(time.time())
    assert "tampering was found" in store.audit.verify().faults[0]


def test_retention_drops_old_entries_in_batches_and_still_verifies(store, owner):
    with store.db.writing():
        for _ in range(500):
            store.record_alert(intruder("owner"))
    store.record_decision(decision("owner", LATER), None)
    assert not store.prune(LATER, within_s=0)
    assert store.audit.verify().faults == []
    assert store.prune(LATER, within_s=60)
    assert [entry.kind for entry in log.search(store, Query())] == ["unlocked"]
    assert log.list_alerts(store) == log.search(store, Query(text="someone")) == []
    store.prune(LATER + 91 * DAY_S)
    store.record_confirmation(UnlockConfirmed(Moment(0, LATER), "front", "d-1", 0.2))
    found = store.audit.verify()
    assert (found.entries, found.faults) == (1, [])


def test_erasure_leaves_nothing_in_the_file_or_its_journal(store, config, owner):
    move_in(store, config, "zqleaver", "Xqgiven Xqsurname")
    phones.add_phone(store, ADMIN, "zqleaver", "zqspare")
    phones.remove_phone(store, ADMIN, "zqspare")
    store.save_seen_walks("zqleaver-phone", b"walks")
    with Store(config.store) as daemon:
        for _ in range(5):
            with daemon.db.writing():
                for name in ("owner", "zqleaver") * 40:
                    daemon.record_decision(decision(name), None)
        log.acknowledge(store, ADMIN, daemon.record_alert(intruder("zqleaver")), "has a xqlimp")
        other = daemon.record_alert(intruder("owner"))
        log.acknowledge(store, ADMIN, other, "it was XQGIVEN XQSURNAME (zqleaver) with zqspare")
        traces = [b"zqleaver", b"zqspare", b"xqgiven", b"xqsurname", b"xqlimp"]
        for table in ("templates", "phones"):
            secret = store.db.value(f"SELECT secret FROM {table} WHERE resident = 'zqleaver'")
            traces.append(secret[:24].lower())
        assert all(trace in on_disk(config).lower() for trace in traces)

        privacy.erase_resident(store, "zqleaver", "zqleaver")
        # These were already on their way.
        daemon.record_decision(decision("zqleaver"), None)
        daemon.record_alert(intruder("zqleaver"))
        daemon.save_seen_walks("zqleaver-phone", b"walks")
        # The search index keeps only the ends of words that start alike.
        assert [trace for trace in traces if trace[2:] in on_disk(config).lower()] == []
    assert store.audit.verify().faults == []
    assert store.seen_walks() == {}
    assert len(log.search(store, Query("owner", kind=Kind.UNLOCKED), 1000)) == 200
    note = log.list_alerts(store, only_open=False)[1].acknowledgement
    assert note.text == "it was [erased] ([erased]) with [erased]"


def test_erasure_blanks_the_locks_answer_to_their_unlocks_alone(store, config, owner):
    move_in(store, config, "leaver")
    for name in ("owner", "leaver"):
        unlock = store.record_decision(decision(name, id=f"for-{name}"), None)
        store.record_confirmation(UnlockConfirmed(unlock.at, "front", unlock.id, 0.1))
        late = Alert(unlock.at, AlertKind.LOCK_UNCONFIRMED, "no answer", decision=unlock.id)
        store.record_alert(late)
    privacy.erase_resident(store, ADMIN, "leaver")
    assert [info.alert.detail["decision"] for info in log.list_alerts(store)] == ["for-owner"]
    left = log.search(store, Query(kind=Kind.CONFIRMED))
    assert [entry.detail["decision"] for entry in left] == ["for-owner"]
    assert store.audit.verify().faults == []


def test_an_alert_is_found_by_its_kind(store, owner):
    alert = store.record_alert(intruder("owner"))
    store.record_alert(replace(intruder("owner"), kind=AlertKind.REPLAY))
    log.acknowledge(store, ADMIN, alert, "no intruder after all")
    found = log.search(store, Query(text="Intruder"))
    assert [entry.id for entry in found] == [alert + 2, alert]
    with pytest.raises(GaitgateError, match="unknown filter 'kinds'"):
        log.parse_query({"kinds": "alert"}, None)


def test_an_erasure_that_a_reader_holds_up_says_so_and_is_finished_later(config, keyless):
    with Store(config.store, busy_s=0.01) as store:
        move_in(store, config, "zqleaver")
        keyless.execute("BEGIN")
        keyless.execute("SELECT * FROM residents").fetchall()
        with pytest.raises(privacy.UnfinishedErasure):
            privacy.erase_resident(store, ADMIN, "zqleaver")
        keyless.execute("ROLLBACK")
        assert b"zqleaver" in on_disk(config)
        store.prune(time.time())
        assert b"zqleaver" not in on_disk(config)


def test_an_export_holds_all_of_one_resident_and_no_key(store, config, owner):
    move_in(store, config, "visitor")
    store.save_seen_walks("owner-phone", b"walks")
    store.note_heard({"owner-phone": (5.0, 6.0)})
    store.note_heard({"owner-phone": (None, 7.0), "unknown": (1.0, 1.0)})
    log.acknowledge(store, ADMIN, store.record_alert(intruder("owner")), "new boots")
    data = privacy.export_resident(store, ADMIN, "owner")
    assert data["templates"][0]["data"] == to_builtins(walk_of("owner").data)
    assert data["seen_walks"] == {"owner-phone": to_builtins(b"walks")}
    assert (data["phones"][0]["beacon_heard"], data["phones"][0]["motion_heard"]) == (5, 7)
    assert len(data["log"]) == 8 and data["log"][1]["text"] == "new boots"
    assert data["phones"][0]["beacons"] == ["irk:(secret)"]
    assert "visitor" not in str(data) and to_builtins(owner.key) not in str(data)


def test_search_agrees_with_a_plain_filter_even_if_the_clock_went_back(store, config):
    with store.db.writing():
        for name in ("flat-1", "flat-12"):
            move_in(store, config, name)
        for n in range(1, 120):
            name, gate = ("flat-1", "flat-12")[n % 2], ("front", "back")[n % 3 == 0]
            store.record_decision(decision(name, wall=1000 + n * 37 % 100, gate=gate), None)
    entries = log.search(store, Query(), 1000)
    for query, wanted in [
        (Query("flat-1"), lambda e: e.resident == "flat-1"),
        (Query("flat-12", "back"), lambda e: (e.resident, e.gate) == ("flat-12", "back")),
        (Query(since=1020, until=1040), lambda e: 1020 <= e.wall < 1040),
        (Query(kind=Kind.UNLOCKED, until=1050), lambda e: e.kind == "unlocked" and e.wall < 1050),
        (Query(text='"NO" permission: ('), lambda e: "no permission" in e.text),
    ]:
        paged = log.search(store, query, 7)
        while page := log.search(store, query, 7, before=paged[-1].id):
            paged += page
        assert paged == list(filter(wanted, entries)) == list(log.everything(store, query))
    assert log.search(store, Query(text="x' OR 1=1 --", gate='" OR *')) == []
    assert log.search(store, Query(since=2e10)) == log.search(store, Query(until=1)) == []
    assert log.refused_most(store, since=0) == [("flat-12", 20), ("flat-1", 19)]


def test_an_alert_is_acknowledged_once(store, owner):
    first, second = store.record_alert(intruder("owner")), store.record_alert(intruder("owner"))
    log.acknowledge(store, ADMIN, first, "checked the camera")
    assert [item.alert.id for item in log.list_alerts(store)] == [second]
    with pytest.raises(GaitgateError, match="already"):
        log.acknowledge(store, ADMIN, first)
    with pytest.raises(GaitgateError, match="no alert 1"):
        log.acknowledge(store, ADMIN, 1)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", 'a;"=1', "a\n=1"])
def test_no_exported_text_is_a_formula(store, owner, text):
    refusal = decision("owner", reason=text, outcome=Outcome.KEPT_SHUT, score=-2.5)
    store.record_decision(refusal, None)
    residents.set_lockdown(store, text, True)
    out = io.StringIO()
    log.export_csv(store, ADMIN, Query(), None, out)
    for delimiter in ",;":
        rows = csv.reader(io.StringIO(out.getvalue()), delimiter=delimiter)
        risky = {c for row in rows for c in row if c.strip().startswith(tuple("=+-@"))}
        assert risky == ({"-2.5"} if delimiter == "," else set())
