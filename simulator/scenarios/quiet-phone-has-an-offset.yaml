about: Two phones are heard equally faintly at the gate. Only the one with an offset has arrived.
residents:
  calibrated: {enrol: [../walks/a-first.csv], rssi_offset: 12}
  uncalibrated: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: calibrated, recording: ../walks/a-later.csv, seconds: 25}
  - {at: 12, phone: uncalibrated, recording: ../walks/a-later.csv, seconds: 25}
signals:
  - {phone: calibrated, receiver: front, points: [[15, -100], [30, -70], [37, -70]], noise_db: 1}
  - {phone: uncalibrated, receiver: front, points: [[15, -100], [30, -70], [37, -70]], noise_db: 1}
expect:
  - {what: unlocked, phone: calibrated}
