format: 1
title: Is there a burglar?
nodes:
  Burglary:
    role: hypothesis
    table: [0.006622516556291391, 0.9933774834437086]
    sample_size: 300
    pseudo_count: 1
  Earthquake:
    table: [0.0033112582781456954, 0.9966887417218543]
    sample_size: 300
    pseudo_count: 1
  Alarm:
    parents: [Burglary, Earthquake]
    table:
      Burglary=yes, Earthquake=yes: [0.5, 0.5]
      Burglary=yes, Earthquake=no: [0.6666666666666666, 0.3333333333333333]
      Burglary=no, Earthquake=yes: [0.5, 0.5]
      Burglary=no, Earthquake=no: [0.006644518272425249, 0.9933554817275747]
    sample_size:
      Burglary=yes, Earthquake=yes: 0
      Burglary=yes, Earthquake=no: 1
      Burglary=no, Earthquake=yes: 0
      Burglary=no, Earthquake=no: 299
    pseudo_count: 1
  JohnCalls:
    role: evidence
    parents: [Alarm]
    table:
      Alarm=yes: [0.75, 0.25]
      Alarm=no: [0.05333333333333334, 0.9466666666666667]
    sample_size:
      Alarm=yes: 2
      Alarm=no: 298
    pseudo_count: 1
  MaryCalls:
    role: evidence
    parents: [Alarm]
    table:
      Alarm=yes: 0.75
      Alarm=no: 0.02
    sample_size:
      Alarm=yes: 2
      Alarm=no: 298
    pseudo_count: 1
h1: Burglary=yes
evidence:
  JohnCalls: yes
  MaryCalls: yes
