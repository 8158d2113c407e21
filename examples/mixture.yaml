# Forensic: a stain from two people shows alleles a, b and c, and the suspect has a and b.
# The frequencies are invented. No allele drops out or in, and nobody is related.
title: Is the suspect one of the two people in the stain?
constants:
  alleles: {label: Allele frequencies, value: {a: 0.1, b: 0.2, c: 0.3, other: 0.4}}
templates:
  Person:
    nodes:
      First: {label: First allele, states: alleles, table: alleles}
      Second: {label: Second allele, states: alleles, table: alleles}
nodes:
  Source:
    label: The stain comes from
    role: hypothesis
    states: {suspect: the suspect and an unknown person, others: two unknown people}
  U: {use: Person, label: An unknown person}
  V: {use: Person, label: A second unknown person}
  Stain:
    label: The stain shows just a, b and c
    parents: [Source, U.First, U.Second, V.First, V.Second]
    equals: >-
      {U.First, U.Second, 'a', 'b'} == {'a', 'b', 'c'} if Source == 'suspect'
      else {U.First, U.Second, V.First, V.Second} == {'a', 'b', 'c'}
h1: Source=suspect
prior_odds: unknown
scale: enfsi
evidence: {Stain: yes}
