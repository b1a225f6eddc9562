about: After three failed approaches, even the owner's walk no longer opens the gate.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/b-later.csv, seconds: 20, toward: front}
  - {at: 120, phone: owner, recording: ../walks/b-later.csv, skip_s: 20, seconds: 20, toward: front}
  - {at: 240, phone: owner, recording: ../walks/b-later.csv, skip_s: 39, seconds: 20, toward: front}
  - {at: 360, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
expect:
  - {what: kept_shut}
  - {what: intruder}
  - {what: kept_shut}
  - {what: intruder}
  - {what: kept_shut}
  - {what: intruder}
  - {what: suspended}
  - {what: kept_shut, verdict: legitimate, says: suspended}
