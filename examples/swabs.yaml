# Forensic: two swabs share one rate of innocent transfer, which rests on a small study.
# The rate may well be higher than the study found, and then both swabs are easily explained. So
# the second adds less than it would alone: see 'bayesnet-odds diagnose'.
# The numbers are invented to teach the method. They are not casework data.
title: Did the suspect handle the knife?
constants:
  transfer:
    label: DNA arrives innocently
    counts: {yes: 0, no: 20}
nodes:
  Handled: {role: hypothesis}
  Handle:
    role: evidence
    parents: [Handled]
    table: {Handled=yes: 80%, else: transfer}
  Blade:
    role: evidence
    parents: [Handled]
    table: {Handled=yes: 40%, else: transfer}
  Print:
    role: evidence
    parents: [Handled]
    table: {Handled=yes: 60%, else: 1/1000}
h1: Handled=yes
prior_odds: unknown
scale: enfsi
evidence: {Handle: yes, Blade: yes, Print: no}
