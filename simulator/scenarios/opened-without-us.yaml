about: An unlock that gaitgate did not command is reported, as are a jam and a lock going offline.
lock_events:
  - {at: 5, gate: front, does: open_by_hand}
  - {at: 10, gate: front, does: lock_by_hand}
  - {at: 15, gate: front, does: jam}
  - {at: 20, gate: front, does: go_offline}
expect:
  - {what: opened_without_us}
  - {what: lock_jammed}
  - {what: lock_offline}
