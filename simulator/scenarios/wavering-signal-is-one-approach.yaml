about: A thief paces at the gate while the signal wavers between the two thresholds. It is one attempt.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/b-later.csv, seconds: 45}
signals:
  - phone: owner
    receiver: front
    noise_db: 0.5
    points: [[15, -90], [28, -55], [34, -55], [35, -70], [39, -70], [40, -55], [56, -55]]
expect:
  - {what: kept_shut}
  - {what: intruder}
