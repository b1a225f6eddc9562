about: The owner's walk is sent a second time, under fresh timestamps.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
  - {at: 200, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
expect:
  - {what: unlocked}
  - {what: kept_shut}
  - {what: replay}
