# Medical: chest pain in a patient whose kidneys may explain the blood test.
# The numbers are invented to teach the method. They are not clinical guidance.
title: Is this chest pain a heart attack?
nodes:
  Age:
    label: Age
    states: {younger: under 65, older: 65 or over}
    table: {older: 35%}
  Cause:
    label: Cause of the pain
    role: hypothesis
    states: {heart: heart attack, reflux: acid reflux, muscle: muscle strain}
    parents: [Age]
    table:
      Age=younger: [6%, 39%, 55%]
      Age=older: [18%, 42%, 40%]
  Kidneys:
    label: Kidney function
    states: [poor, normal]
    parents: [Age]
    table:
      Age=younger: {poor: 3%}
      Age=older: {poor: 20%}
  Spreads:
    label: Pain spreads to the arm
    role: evidence
    parents: [Cause]
    table: {Cause=heart: 45%, Cause=reflux: 8%, Cause=muscle: 20%}
  Tender:
    label: Chest tender to the touch
    role: evidence
    parents: [Cause]
    table: {Cause=muscle: 70%, else: 7%}
  ECG:
    label: Heart trace
    role: evidence
    states: {elevated: ST elevation, unclear: minor changes, normal: normal}
    parents: [Cause]
    table:
      Cause=heart: [35%, 45%, 20%]
      else: [2%, 18%, 80%]
  Troponin:
    label: Troponin in the blood
    role: evidence
    states: [raised, normal]
    parents: [Cause, Kidneys]
    table:
      Cause=heart: {raised: 92%}
      Cause=reflux|muscle, Kidneys=poor: {raised: 40%}
      else: {raised: 3%}
    note: Failing kidneys clear troponin slowly, so it can be raised with a healthy heart.
  Creatinine:
    label: Creatinine in the blood
    role: evidence
    states: [raised, normal]
    parents: [Kidneys]
    table:
      Kidneys=poor: {raised: 90%}
      Kidneys=normal: {raised: 4%}
h1: Cause=heart
given:
  Age: older
evidence:
  Spreads: yes
  Tender: no
  ECG: unclear
  Troponin: raised
  Creatinine: raised
