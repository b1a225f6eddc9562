about: A lock that reports only when asked is asked, and raises no alert.
until: 90
gates:
  front:
    outside: front
    lock: {type: zigbee2mqtt, name: front-door}
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
lock_events:
  - {at: 1, gate: front, does: go_silent}
expect:
  - {what: unlocked}
