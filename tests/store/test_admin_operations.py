import time
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from building import ADMIN, irk_of, walk_of
from hypothesis import given
from hypothesis import strategies as st

from gaitgate.edges.admin import logins, permissions, phones, residents, templates
from gaitgate.edges.admin.spreadsheet import MAX_CSV_BYTES, import_residents
from gaitgate.edges.admin.times import describe_hours, parse_hours, parse_time
from gaitgate.errors import GaitgateError

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("", "always"),
        ("Mon - Fri 8:00 – 18:00", "mon-fri 08:00-18:00"),
        ("mon to fri 9am to 5:30 PM", "mon-fri 09:00-17:30"),
        ("sat 9-17; sun 12pm-12am", "sat 09:00-17:00; sun 12:00-24:00"),
        ("weekends", "sat,sun 00:00-24:00"),
        ("22:00-06:00", "mon-sun 22:00-06:00"),
        ("sun-mon 18:00-00:00", "mon,sun 18:00-24:00"),
        ("tues, thursday 09:00-12:00; sat", "tue,thu 09:00-12:00; sat 00:00-24:00"),
        ("9am-5pm Mon-Fri", "mon-fri 09:00-17:00"),
        ("10pm-6am Fri, 9-12 sat", "fri 22:00-06:00; sat 09:00-12:00"),
        ("Mon-Fri\r\n8am-6pm\r\nSat\r\n9-12", "mon-fri 08:00-18:00; sat 09:00-12:00"),
        ("Mon\nWed\n9am-5pm", "mon,wed 09:00-17:00"),
        ("8-18\nmon-fri", "mon-fri 08:00-18:00"),
        ("sat\nsun 9-12", "sat 00:00-24:00; sun 09:00-12:00"),
        ("mon; tue 09:00-10:00 14:00-15:00", "mon 00:00-24:00; tue 09:00-10:00; tue 14:00-15:00"),
    ],
)
def test_hours_are_read_as_typed(typed, meant):
    assert describe_hours(parse_hours(typed)) == meant
    assert parse_hours(meant) == parse_hours(typed)


def test_sunday_night_runs_into_monday():
    assert parse_hours("sun 22:00-02:00") == ((10080 - 120, 10080 + 120),)


@pytest.mark.parametrize(
    "typed",
    [
        *("never", ";", "mon 25:00-26:00", "8:00-8:00", "9:00-5:00", "9-5", "1-5pm", "s", "mon-"),
        *("-", "mon-fri; 8-18", "8-12 sat 13-17", "mon-fri 9-12, 1-5"),
        *("Mon-Fri 9am-5pm, 10am-2pm Sat", "weekends, 6pm-10pm weekdays"),
    ],
)
def test_doubtful_hours_are_refused(typed):
    with pytest.raises(GaitgateError):
        parse_hours(typed)


@given(st.lists(st.sampled_from(["mon", "sun", "-", ",", ";", " ", "08:00", "24:00", "23:59"])))
def test_any_hours_are_refused_or_read_back_the_same(parts):
    try:
        hours = parse_hours("".join(parts))
    except GaitgateError:
        return
    assert parse_hours(describe_hours(hours)) == hours


@pytest.mark.parametrize(
    "typed", ["2081-07-31", "31.07.2081", "7/31/2081", "31 Jul 2081", "July 31, 2081"]
)
def test_a_last_day_ends_at_local_midnight(typed):
    assert parse_time(typed, BERLIN, end=True) == datetime(2081, 7, 31, 22, tzinfo=UTC).timestamp()


def test_a_span_of_hours_after_a_date_is_not_taken_for_a_time_zone():
    with pytest.raises(GaitgateError, match="cannot read"):
        parse_time("2081-07-31 08:00-18:00", BERLIN)


def test_yesterday_ends_when_today_starts():
    assert parse_time("Yesterday", BERLIN, end=True) == parse_time("today", BERLIN) <= time.time()


CLEAN = "name,full_name,gates,hours,expires\nflat-1,Rés One,front,mon 08:00-18:00,2081-07-31\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffResidents\r\n\r\nName;Full Name;Gate;Hours;Expiry date;\r\n;;;\r\n"
        "Flat 1; Rés One ;FRONT;Mon 8:00-18:00;31.07.2081;\r\n",
        CLEAN.replace("expires", "expires,Remarks").replace("-31", "-31,moved in"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
    ],
)
def test_a_spreadsheet_imports_however_it_was_saved(store, config, text):
    assert import_residents(store, ADMIN, config, text.encode()) == ["flat-1"]
    person = residents.show_resident(store, "flat-1")
    [permission] = person.permissions
    assert (person.full_name, permission.gate) == ("Rés One", "front")
    terms = permissions.describe_permission(permission, BERLIN)
    assert terms == "mon 08:00-18:00, until 2081-08-01 00:00"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "flat-2,,side", "line 3: no gate is called 'side'"),
        (CLEAN + "flat-1", "line 3: there is already"),
        (CLEAN + "flat-2,,front,,01/02/2081", "line 3: .*2081-01-02 or 2081-02-01"),
        (CLEAN + "flat-2,,front,,,2081-01-01", "line 3: a cell has no heading"),
        (CLEAN + 'flat-2,"open', "line 3: not valid CSV"),
        (CLEAN.replace("expires", "expirse"), "unknown column 'expirse'"),
        ("name,gates\nflat-2,front\n\nGuests\n" + CLEAN, "lines 1 and 5 each begin a table"),
        ("name,email\nflat-2,a@b\n" + CLEAN, "lines 1 and 3 each begin a table"),
        (CLEAN + "name,notes\nflat-2,owes rent", "lines 1 and 3 each begin a table"),
        ("flat-1,front", "no row of headings"),
        ("x" * (MAX_CSV_BYTES + 1), "over the limit"),
    ],
    ids=lambda value: value[-25:],
)
def test_one_bad_row_imports_nobody(store, config, text, cause):
    with pytest.raises(GaitgateError, match=cause):
        import_residents(store, ADMIN, config, text.encode())
    assert residents.list_residents(store) == []
    assert store.audit.verify().entries == 0


@pytest.mark.parametrize(
    ("operation", "arguments", "cause"),
    [
        (residents.add_resident, ("a\n",), "a name is"),
        (residents.add_resident, ("guest", "\x1b[2J"), "control character"),
        (phones.add_phone, ("owner", "gaitgate.daemon"), "a name is"),
        (phones.add_phone, ("owner", "owner-phone"), "already a phone"),
        (phones.add_phone, ("nobody", "spare"), "no resident"),
        (phones.add_phone, ("owner", "spare", [f"IRK:{irk_of('owner')}"]), r"\(secret\) already"),
        (phones.set_beacons, ("owner-phone", ["junk"]), "a beacon starts"),
        (phones.set_rssi_offset, ("owner-phone", float("nan")), "within 30"),
        (templates.remove_template, ("owner", 9), "no template 9"),
        (logins.issue_login, ("owner-phone",), "a login is one of"),
        (logins.issue_login, ("viewer.a\ntopic #",), "a name is"),
    ],
)
def test_a_refused_operation_changes_nothing(store, owner, operation, arguments, cause):
    before = store.changes(0), store.audit.verify()
    with pytest.raises(GaitgateError, match=cause):
        operation(store, ADMIN, *arguments)
    assert (store.changes(0), store.audit.verify()) == before


def test_narrower_terms_replace_wider_ones(store, config, owner):
    narrow = permissions.permit(store, ADMIN, config, "owner", "front", hours="mon")
    with pytest.raises(GaitgateError, match="in the past"):
        permissions.permit(store, ADMIN, config, "owner", "front", expires="2020-01-01")
    assert store.changes(0).residents[0].permissions == (narrow,)


def test_no_template_is_kept_without_consent(store):
    residents.add_resident(store, ADMIN, "guest")
    with pytest.raises(GaitgateError, match="not consented"):
        templates.add_template(store, ADMIN, "guest", walk_of("guest"))


def test_confirmed_walks_push_out_only_each_other(store, owner):
    for n in range(8):
        templates.add_template(store, ADMIN, "owner", walk_of("owner"), "confirmed", str(n))
    kept = [(t.source, t.label) for t in templates.list_templates(store, "owner")]
    assert kept == [("enrolled", ""), *(("confirmed", n) for n in "34567")]
