about: The app has stopped streaming. The gate stays shut, with no alert.
residents:
  owner: {enrol: [../walks/a-first.csv]}
signals:
  - {phone: owner, receiver: front, points: [[15, -90], [25, -55], [45, -55]]}
expect:
  - {what: kept_shut, verdict: undecided, says: no fresh motion}
