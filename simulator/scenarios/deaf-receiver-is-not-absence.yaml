about: A phone at home is not taken to have been away just because the receiver was down.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 410, phone: owner, recording: ../walks/a-later.csv, seconds: 45}
signals:
  - {phone: owner, receiver: front, points: [[0, -85], [100, -85]]}
  - {phone: owner, receiver: front, points: [[420, -85], [430, -55], [445, -55]]}
receiver_events:
  - {at: 100, receiver: front, online: false}
  - {at: 400, receiver: front, online: true}
expect:
  - {what: receiver_deaf}
