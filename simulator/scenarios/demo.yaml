about: The owner comes home, and then someone else comes with the owner's phone.
gates:
  front:
    outside: front
    approach: {absent_s: 2}  # so that nobody waits a minute between the two
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 2.5, phone: owner, recording: ../walks/a-later.csv, seconds: 12, toward: front, stay_s: 3}
  - {at: 20.5, phone: owner, recording: ../walks/b-later.csv, seconds: 12, toward: front, stay_s: 3}
expect:
  - {what: unlocked, verdict: legitimate, between: [10, 19]}
  - {what: kept_shut, verdict: counterfeit}
  - {what: intruder, between: [28, 37]}
