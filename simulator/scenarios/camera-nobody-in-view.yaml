about: The owner's walk and beacon reach the gate, but nobody does.
gates:
  front: {outside: front, camera: {}}
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
expect:
  - {what: kept_shut, verdict: legitimate, says: nobody}
  - {what: relay, phone: owner}
