# Forensic: two swabs share one rate of innocent transfer, which rests on a small study.
# The numbers are invented to teach the method. They are not casework data.
title: Did the suspect handle the knife?
constants:
  transfer: 5%
nodes:
  Handled: {role: hypothesis}
  Handle:
    role: evidence
    parents: [Handled]
    table: {Handled=yes: 80%, else: transfer}
    sample_size: 60
  Blade:
    role: evidence
    parents: [Handled]
    table: {Handled=yes: 40%, else: transfer}
    sample_size: 60
  Print:
    role: evidence
    parents: [Handled]
    table: {Handled=yes: 60%, else: 1/1000}
h1: Handled=yes
prior_odds: unknown
scale: enfsi
evidence: {Handle: yes, Blade: yes, Print: no}
