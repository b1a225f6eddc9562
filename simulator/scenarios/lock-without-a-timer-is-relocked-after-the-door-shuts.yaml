about: The backup relock waits for the door, and a door held open raises an alert.
until: 110
gates:
  front:
    outside: front
    lock: {type: nuki, id: 1A2B3C4D}
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
lock_events:
  - {at: 36, gate: front, does: door_opens}
  - {at: 100, gate: front, does: door_closes}
expect:
  - {what: unlocked}
  - {what: held_open}
locks_end:
  front: {locked: true}
