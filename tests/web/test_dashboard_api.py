import csv
import io
from itertools import combinations

from premises import OWNER, PIN

from gaitgate.core.actions import Alert, AlertKind
from gaitgate.edges import clock
from gaitgate.edges.admin import accounts, backup, invitations, log, pairings
from gaitgate.edges.store.audit import Kind
from gaitgate.edges.store.store import Store


async def test_each_change_is_audited_in_the_admins_name(premises, admin):
    alert = premises.store.record_alert(Alert(clock.now(), AlertKind.INTRUDER, "who?", "front"))
    for method, path, body in [
        ("POST", "/gates/front/open", None),
        ("PUT", "/lockdown", {"on": True}),
        ("POST", f"/alerts/{alert}/acknowledge", {"note": "a neighbour"}),
        ("POST", "/residents", {"name": "guest", "gates": ["back"], "expires": "2099-01-01"}),
        ("POST", "/residents/guest/invitation", {}),
        ("PUT", "/residents/guest/permissions/front", {"hours": "sat"}),
        ("DELETE", "/residents/guest/permissions/front", None),
        ("PATCH", "/phones/guest-phone", {"stolen": True}),
        ("DELETE", "/phones/guest-phone", None),
        ("PATCH", "/residents/guest", {"revoked": True}),
        ("POST", "/residents/guest/export", None),
        ("DELETE", "/residents/guest", None),
        ("DELETE", f"/residents/{OWNER}/templates/1", None),
    ]:
        last = premises.logged()[0].id
        await admin(method, path, body)
        assert {entry.actor for entry in premises.logged() if entry.id > last} == {"web:admin"}
    assert premises.store.audit.verify().faults == []


async def test_residents_come_a_page_at_a_time_and_can_be_searched(admin):
    rows = (f"r{number:03},Zoë Müller {number}" for number in range(70))
    sheet = "\n".join(["name,full name", *rows]).encode()
    assert await admin("POST", "/import", data=sheet) == {"imported": 70}
    first = await admin("GET", "/residents?search=MÜLLER zoë")
    rest = await admin("GET", f"/residents?search=müller&after={first['residents'][-1]['name']}")
    names = [person["name"] for page in (first, rest) for person in page["residents"]]
    assert names == [f"r{number:03}" for number in range(70)]
    assert (first["total"], first["more"], rest["more"]) == (70, True, False)
    assert (await admin("GET", "/residents?search=%25"))["total"] == 0


async def test_a_period_of_any_width_is_found_whole_though_the_clock_jumped(premises):
    walls = [5, 0, 1, 9, 2, 3, 4, 6, 7, 8, 10, 3]
    store = premises.store
    with store.db.writing():
        entries = {store.audit.append(w, Kind.ADMIN, "jump"): w for w in walls for _ in range(9)}
    for since, until in combinations(range(-1, 13), 2):
        found = log.everything(store, log.Query(since=since, until=until))
        wanted = [number for number, wall in entries.items() if since <= wall < until]
        assert [entry.id for entry in found] == wanted[::-1]


async def test_a_formula_is_exported_as_text(premises, admin):
    alert = premises.store.record_alert(Alert(clock.now(), AlertKind.INTRUDER, "who?", "front"))
    await admin("POST", f"/alerts/{alert}/acknowledge", {"note": "=1+1"})
    async with admin.http.get(f"{premises.url}/api/log.csv?kind=acknowledged") as answer:
        [row] = csv.DictReader(io.StringIO(await answer.text()))
    assert row["text"] == "'=1+1"


async def test_phones_reach_mosquittos_logins(premises, admin):
    await premises.stop()
    with premises.site.config_file.open("a") as file:
        file.write("mosquitto_folder: logins\n")
    await premises.start()
    passwords = premises.site.config_file.with_name("logins") / "passwords"
    await admin("POST", f"/residents/{OWNER}/invitation", {"phone": "spare"})
    assert "spare:" in passwords.read_text()
    await admin("PATCH", "/phones/spare", {"revoked": True})
    assert "spare:" not in passwords.read_text()


async def test_a_restore_brings_back_no_account_invitation_or_pairing(premises, phone, tmp_path):
    store, [cookie] = premises.store, phone.http.cookie_jar
    token = invitations.invite(store, "test", OWNER).token
    backup.back_up(store, "test", tmp_path / "backup.db")
    accounts.remove_account(store, "test", "viewer")
    newer = invitations.accept(store, token, PIN, True)
    await premises.aclose()
    backup.restore(store.settings, "test", tmp_path / "backup.db")
    with Store(store.settings) as restored:
        assert [account.name for account in accounts.list_accounts(restored)] == ["admin"]
        assert restored.db.rows("SELECT * FROM invitations") == []
        assert pairings.paired(restored, cookie.value) is None
        assert pairings.paired(restored, newer) == pairings.Holder(OWNER, OWNER)
