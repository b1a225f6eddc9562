about: The owner walks past the gate, and later a thief does. Neither is a grant or an alert.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 45}
  - {at: 150, phone: owner, recording: ../walks/b-later.csv, seconds: 45}
signals:
  - {phone: owner, receiver: front, points: [[20, -88], [31, -73], [34, -62], [35, -62], [38, -73], [49, -88]], noise_db: 1}
  - {phone: owner, receiver: front, points: [[160, -88], [171, -73], [174, -62], [175, -62], [178, -73], [189, -88]], noise_db: 1}
expect: []
