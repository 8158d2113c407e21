# Forensic: DNA, glass and a witness, weighed for a court with no prior odds.
# The numbers are invented to teach the method. They are not casework data.
title: Did the suspect break the shop window?
nodes:
  Breaker:
    label: Who broke the window
    role: hypothesis
    states: {suspect: the suspect, other: someone else}
  Customer:
    label: Suspect had visited the shop
    table: 10%
  Deposit:
    label: Suspect's DNA on the frame
    parents: [Breaker, Customer]
    table:
      Breaker=suspect: 60%
      Breaker=other, Customer=yes: 2%
      else: 1/10000
    note: Innocent transfer, not a chance match, limits what the DNA can show.
  Swab:
    label: Swab from the frame
    role: evidence
    states: {match: matches the suspect, none: no match}
    parents: [Deposit]
    table:
      Deposit=yes: {match: 90%}
      Deposit=no: {match: 1e-6}
  Receipt:
    label: Shop receipt in his wallet
    role: evidence
    parents: [Customer]
    table: {Customer=yes: 30%, else: 1/1000}
  Shower:
    label: Glass fell on the suspect
    parents: [Breaker]
    table: {Breaker=suspect: 70%, else: 1%}
  Jacket:
    label: Glass on the jacket
    role: evidence
    states: {many: four or more fragments, few: one to three fragments, none: none}
    parents: [Shower]
    table:
      Shower=yes: [55%, 30%, 15%]
      Shower=no: [0.2%, 2.8%, 97%]
  Hair:
    label: Glass in the hair
    role: evidence
    parents: [Shower]
    table: {Shower=yes: 40%, else: 0.5%}
  Parade:
    label: Identity parade
    role: evidence
    states: {suspect: picked the suspect, other: picked another man, nobody: picked nobody}
    parents: [Breaker]
    table:
      Breaker=suspect: [50%, 20%, 30%]
      Breaker=other: [7%, 38%, 55%]
h1: Breaker=suspect
prior_odds: unknown
scale: enfsi
evidence:
  Swab: match
  Receipt: yes
  Jacket: few
  Hair: yes
  Parade: nobody
groups:
  Glass fragments: [Jacket, Hair]
