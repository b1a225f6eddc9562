about: The owner's walk ended ten seconds before the phone reached the gate.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20}
signals:
  - {phone: owner, receiver: front, points: [[30, -90], [42, -55], [65, -55]]}
expect:
  - {what: kept_shut, verdict: undecided, says: no fresh motion}
