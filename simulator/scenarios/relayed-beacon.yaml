about: The beacon is relayed to the gate while the owner stands somewhere else.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-standing.csv}
signals:
  - {phone: owner, receiver: front, points: [[15, -90], [22, -55], [42, -55]]}
expect:
  - {what: kept_shut, verdict: undecided}
