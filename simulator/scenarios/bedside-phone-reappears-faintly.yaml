about: A phone at home is heard again, faintly, where it lies. Then it is carried to the hall.
residents:
  owner: {enrol: [../walks/a-first.csv]}
  teenager: {enrol: [../walks/a-first.csv]}
walks:
  - {at: 890, phone: owner, recording: ../walks/a-sitting.csv, seconds: 29}
  - {at: 920, phone: owner, recording: ../walks/a-later.csv, seconds: 18}
  - {at: 1790, phone: teenager, recording: ../walks/a-sitting.csv, seconds: 29}
  - {at: 1820, phone: teenager, recording: ../walks/b-later.csv, seconds: 18}
signals:
  - {phone: owner, receiver: front, points: [[900, -84], [922, -84], [932, -58], [938, -58]]}
  - {phone: teenager, receiver: front, points: [[1800, -84], [1822, -84], [1832, -58], [1838, -58]]}
expect:
  - {what: kept_shut, verdict: undecided, says: may be indoors}
  - {what: kept_shut, verdict: undecided, says: may be indoors}
