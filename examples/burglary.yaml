# Two neighbours ring about one alarm: the smallest case of correlated evidence.
# The network is Judea Pearl's, with the numbers of Russell and Norvig.
title: Is there a burglar?
nodes:
  Burglary: {role: hypothesis, table: 0.001}
  Earthquake: {table: 0.002}
  Alarm:
    parents: [Burglary, Earthquake]
    table:
      Burglary=yes, Earthquake=yes: 0.95
      Burglary=yes: 0.94
      Earthquake=yes: 0.29
      else: 0.001
  JohnCalls:
    role: evidence
    parents: [Alarm]
    table: {Alarm=yes: 0.9, Alarm=no: 0.05}
  MaryCalls:
    role: evidence
    parents: [Alarm]
    table: {Alarm=yes: 0.7, Alarm=no: 0.01}
h1: Burglary=yes
evidence:
  JohnCalls: yes
  MaryCalls: yes
