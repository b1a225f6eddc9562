about: The owner is let in, a thief raises an alert, and a phone that lies still does neither.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
  - {at: 120, phone: owner, recording: ../walks/b-later.csv, seconds: 20, toward: front}
  - {at: 240, phone: owner, recording: ../walks/a-sitting.csv, seconds: 20, toward: front, stay_s: 20}
expect:
  - {what: unlocked, gate: front, phone: owner, verdict: legitimate, between: [30, 35]}
  - {what: kept_shut, verdict: counterfeit}
  - {what: intruder, gate: front, phone: owner}
  - {what: kept_shut, verdict: undecided}
locks_end:
  front: {unlocks: 1, locked: true}
