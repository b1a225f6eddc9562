about: A phone at home falls silent, then is heard again at full strength as it is carried about.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 900, phone: owner, recording: ../walks/a-later.csv, seconds: 45}
  - {at: 1800, phone: owner, recording: ../walks/b-later.csv, seconds: 45}
signals:
  - {phone: owner, receiver: front, points: [[915, -58], [940, -58]]}
  - {phone: owner, receiver: front, points: [[1815, -58], [1840, -58]]}
expect: []
