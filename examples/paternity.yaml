# Paternity on three DNA markers, allowing for a mutation. One template serves every marker.
# The family and the allele frequencies are invented. They are not casework data.
title: Is this man the child's father?
constants:
  mutation: {label: Chance that an allele mutates as it is passed on, value: 0.002}
templates:
  Adult:
    nodes:
      First: {label: First allele, states: alleles, table: alleles}
      Second: {label: Second allele, states: alleles, table: alleles}
      Typed:
        label: Has the reported alleles
        parents: [First, Second]
        equals: "{First, Second} == {one, two}"
      Passed:
        label: Allele passed on
        states: alleles
        parents: [First, Second]
        table: >-
          (1 - mutation) * ((Passed == First) + (Passed == Second)) / 2
          + mutation * ((Passed != First) + (Passed != Second)) / 2 / (len(alleles) - 1)
  Marker:
    nodes:
      Mother: {use: Adult, with: {one: mother1, two: mother2}}
      Man: {use: Adult, with: {one: man1, two: man2}}
      Stranger: {label: Allele from an unknown man, states: alleles, table: alleles}
      Paternal:
        label: Child's allele from its father
        states: alleles
        parents: [Father, Man.Passed, Stranger]
        equals: Man.Passed if Father else Stranger
      Child:
        label: Child has the reported alleles
        parents: [Mother.Passed, Paternal]
        equals: "{Mother.Passed, Paternal} == {child1, child2}"
nodes:
  Father: {label: The man is the father, role: hypothesis}
  TH01:
    use: Marker
    with: {mother1: 6, mother2: 7, man1: 8, man2: 9, child1: 6, child2: 8,
           alleles: {6: 0.25, 7: 0.2, 8: 0.1, 9: 0.45}}
  TPOX:
    use: Marker
    with: {mother1: 8, mother2: 8, man1: 10, man2: 10, child1: 8, child2: 10,
           alleles: {8: 0.55, 9: 0.12, 10: 0.05, 11: 0.28}}
  vWA:
    use: Marker
    with: {mother1: 16, mother2: 17, man1: 15, man2: 18, child1: 15, child2: 17,
           alleles: {15: 0.12, 16: 0.28, 17: 0.35, 18: 0.25}}
h1: Father=yes
prior_odds: unknown
scale: enfsi
given: {"*.Typed": yes}
evidence: {"*.Child": yes}
