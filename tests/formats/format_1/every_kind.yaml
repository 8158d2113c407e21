format: 1
constants:
  slip: 0.05
nodes:
  H:
    table: 0.2
  Other:
    table: slip
    sample_size: 40
  Sign:
    parents: [H, Other]
    noisy_or:
      H=yes: 0.7
      Other=yes: 0.5
      leak: slip
  Tip:
    parents: [H]
    likelihood:
      H=yes: 4
      else: slip
  Level:
    parents: [H, Other]
    measurement:
      H=yes, Other=yes: normal(2, 1)
      else: normal(0, 2)
  Rate:
    parents: [H]
    parameter:
      H=yes: beta(2, 2)
      else: 0.3
  Count:
    parents: [Rate]
    measurement: binomial(20, Rate)
  Spare:
    parents: [Other]
    table:
      Other=yes: 0.9
      else: 0.2
h1: H=yes
evidence:
  Sign: yes
  Tip: yes
  Level: 1.5
  Count: 11
