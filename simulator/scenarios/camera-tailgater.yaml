about: Someone without a phone follows the owner up to the gate.
gates:
  front: {outside: front, camera: {}}
residents:
  owner: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 12, phone: owner, recording: ../walks/a-later.csv, seconds: 20, toward: front}
in_view:
  - {at: 12, recording: ../walks/a-later.csv, seconds: 20, toward: front}
  - {at: 14, recording: ../walks/b-later.csv, seconds: 20, toward: front, short_m: 1}
until: 40
expect:
  - {what: unlocked}
  - {what: tailgating, says: 2 people}
