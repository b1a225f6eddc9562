about: A phone that has been in earshot all along is carried up to the gate from indoors.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 200, phone: owner, recording: ../walks/a-later.csv, seconds: 45}
signals:
  - {phone: owner, receiver: front, points: [[12, -85], [210, -85], [220, -55], [240, -55]]}
expect: []
