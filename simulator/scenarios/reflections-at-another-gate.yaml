about: A far gate hears the owner loudly now and then, and stays shut.
receivers:
  front: {type: mqtt}
  side: {type: mqtt}
gates:
  front: {outside: front}
  side: {outside: side}
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 30, toward: front}
signals:
  - {phone: owner, receiver: side, points: [[20, -85], [30, -70], [46, -70]], noise_db: 1}
  - {phone: owner, receiver: side, points: [[32, -50], [34, -50], [36, -50], [38, -50], [40, -50]], rate_hz: null}
expect:
  - {what: unlocked, gate: front}
