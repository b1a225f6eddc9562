about: A lock that stays open after an unlock, even when told to shut, raises an alert.
until: 70
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
lock_events:
  - {at: 1, gate: front, does: never_relock}
expect:
  - {what: unlocked}
  - {what: not_relocked}
