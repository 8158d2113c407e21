format: 1
title: ×÷ café
nodes:
  H:
    table: 0.3
  a.b:
    states: [0, 1]
    parents: [H]
    table:
      H=yes: [0.75, 0.25]
      H=no: [0.2, 0.8]
  '*.b':
    states: [NA, '?']
    parents: [H]
    table:
      H=yes: [0.75, 0.25]
      H=no: [0.2, 0.8]
  x - y:
    states: [AA, aa]
    parents: [H]
    table:
      H=yes: [0.75, 0.25]
      H=no: [0.2, 0.8]
  NA:
    states: [1, 1.0]
    parents: [H]
    table:
      H=yes: [0.75, 0.25]
      H=no: [0.2, 0.8]
  天气:
    states: ['(0, 1]', 007]
    parents: [H]
    table:
      H=yes: [0.75, 0.25]
      H=no: [0.2, 0.8]
h1: H=yes
prior_odds: 1:3
scale:
  2: some
  50: much
evidence:
  a.b: [0, 1]
  '*.b': NA
  x - y: aa
  NA: 1.0
  天气:
    (0, 1]: 0.5
    007: 0.25
groups:
  Two: ['*.b', x - y]
