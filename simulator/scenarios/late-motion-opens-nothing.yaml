about: The owner's motion is held up, and arrives all at once when the beacon is at the gate.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, held_until: 45}
signals:
  - {phone: owner, receiver: front, points: [[30, -90], [42, -55], [65, -55]]}
expect:
  - {what: kept_shut, verdict: undecided}
