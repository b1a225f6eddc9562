about: A phone whose clock is a day slow still lets its owner in.
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front, clock_error_s: -86400}
expect:
  - {what: unlocked}
