about: Two residents arrive together and share one pulse, which does not hide a third phone's alert.
residents:
  owner: {enrol: [../walks/a-first.csv]}
  partner: {enrol: [../walks/c-first.csv]}
  neighbour: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
  - {at: 13, phone: partner, recording: ../walks/c-later.csv, seconds: 20, toward: front}
  - {at: 14.5, phone: neighbour, recording: ../walks/b-later.csv, seconds: 20, toward: front}
expect:
  - {what: unlocked}
  - {what: already_open}
  - {what: kept_shut, phone: neighbour}
  - {what: intruder, phone: neighbour}
locks_end:
  front: {unlocks: 1}
