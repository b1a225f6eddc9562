about: The right walk at the wrong hour is refused, and the verdict says why.
starts: 2027-01-03T22:00:00Z
residents:
  owner: {enrol: [../walks/a-first.csv], hours: {front: "mon-fri 08:00-18:00"}}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
expect:
  - {what: kept_shut, verdict: legitimate, says: outside the permitted hours}
