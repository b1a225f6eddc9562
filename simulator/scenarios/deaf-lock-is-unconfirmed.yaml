about: An unlock that the lock never confirms raises an alert.
until: 70
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
lock_events:
  - {at: 1, gate: front, does: go_deaf}
expect:
  - {what: unlocked}
  - {what: lock_unconfirmed, between: [45, 52]}
locks_end:
  front: {unlocks: 0}
