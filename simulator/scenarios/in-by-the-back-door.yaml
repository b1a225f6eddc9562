about: With a receiver inside too, a phone that came in another way does not open the front.
receivers:
  porch: {type: mqtt}
  hall: {type: mqtt}
gates:
  front: {outside: porch, inside: hall}
residents:
  owner: {enrol: [../walks/a-first.csv]}
  partner: {enrol: [../walks/c-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 45}
  - {at: 100, phone: partner, recording: ../walks/c-later.csv, seconds: 20, toward: front}
signals:
  - {phone: owner, receiver: porch, points: [[20, -92], [35, -60], [50, -60]]}
  - {phone: owner, receiver: hall, points: [[15, -88], [33, -52], [50, -52]]}
  - {phone: partner, receiver: hall, points: [[112, -92], [120, -68], [124, -68]]}
expect:
  - {what: unlocked, phone: partner}
