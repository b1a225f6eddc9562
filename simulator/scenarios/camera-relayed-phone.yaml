about: The owner walks somewhere else, while a stranger brings a relay of their beacon to the gate.
gates:
  front: {outside: front, camera: {}}
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
in_view:
  - {at: 12, recording: ../walks/b-later.csv, seconds: 20, toward: front}
expect:
  - {what: kept_shut, verdict: legitimate, says: steps a minute}
  - {what: relay, phone: owner}
