# Forensic: a stain from two people shows alleles a, b and c, and the suspect has a and b.
# The frequencies are invented. No allele drops out or in, and nobody is related.
# Peak lumps the alleles that are not in the stain, so a marker may have dozens of them.
title: Is the suspect one of the two people in the stain?
templates:
  Allele:
    nodes:
      Type: {label: Allele of an unknown person, states: alleles, table: alleles}
      Peak:
        label: Peak of that allele
        states: [a, b, c, other]
        parents: [Type]
        equals: >-
          'a' if Type == a else 'b' if Type == b else 'c' if Type == c else 'other'
  Marker:
    nodes:
      U: {use: Allele, times: 2}  # an unknown person
      V: {use: Allele, times: 2}  # a second unknown person
      Stain:
        label: The stain shows just a, b and c
        parents: [Source, U1.Peak, U2.Peak, V1.Peak, V2.Peak]
        equals: >-
          {U1.Peak, U2.Peak, 'a', 'b'} == {'a', 'b', 'c'} if Source == 'suspect'
          else {U1.Peak, U2.Peak, V1.Peak, V2.Peak} == {'a', 'b', 'c'}
nodes:
  Source:
    label: The stain comes from
    role: hypothesis
    states: {suspect: the suspect and an unknown person, others: two unknown people}
  vWA:
    use: Marker
    with: {a: 14, b: 15, c: 16, alleles: {14: 0.1, 15: 0.2, 16: 0.3, 17: 0.25, 18: 0.15}}
h1: Source=suspect
prior_odds: unknown
scale: enfsi
evidence: {"*.Stain": yes}
