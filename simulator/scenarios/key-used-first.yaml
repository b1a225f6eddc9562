about: The gate is opened by hand just as the owner arrives, and must not open again behind them.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front, stay_s: 10}
lock_events:
  - {at: 31.5, gate: front, does: open_by_hand}
  - {at: 32, gate: front, does: lock_by_hand}
expect:
  - {what: opened_without_us}
  - {what: kept_shut, says: opened by hand}
