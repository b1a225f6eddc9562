about: No motion arrives, so the owner uses a key that the lock cannot report, and later walks the hall.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 55, phone: owner, recording: ../walks/a-later.csv, seconds: 40}
signals:
  - {phone: owner, receiver: front, points: [[15, -90], [30, -53], [50, -53], [62, -82], [80, -82], [90, -57], [96, -57]]}
expect:
  - {what: kept_shut, says: no fresh motion}
