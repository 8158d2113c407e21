# Treat, wait or test first? The numbers are invented for teaching, and are not medical advice.
title: A suspected pulmonary embolism
nodes:
  PE:
    label: Pulmonary embolism
    role: hypothesis
    table: 15%
  DDimer:
    label: D-dimer
    role: evidence
    cost: 20          # in the units of the utilities
    states: [positive, negative]
    parents: [PE]
    table:
      PE=yes: {positive: 96%}
      PE=no: {positive: 55%}
  CT:
    label: CT angiogram
    role: evidence
    cost: 600
    states: [positive, negative]
    parents: [PE]
    table:
      PE=yes: {positive: 83%}
      PE=no: {positive: 4%}

h1: PE=yes
actions:              # utilities: more is better
  treat: {PE=yes: -5000, else: -3000}
  wait: {PE=yes: -30000, else: 0}
