about: A phone reported stolen raises an alert as soon as it is heard, and opens nothing.
residents:
  owner: {enrol: [../walks/a-first.csv], stolen: true}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
expect:
  - {what: stolen_phone, between: [15, 20]}
  - {what: kept_shut, says: stolen}
