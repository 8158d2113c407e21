# Forensic: DNA on three items, with rates of transfer given as counts from studies.
# The case and the studies are invented to teach the method. They are not casework data.
title: Did the suspect grab her, or only shake her hand?
constants:
  direct:
    label: Chance that a grab leaves DNA
    counts: {yes: 15, no: 5}
    note: An invented study of 20 staged grabs.
  indirect:
    label: Chance that DNA arrives after a handshake
    counts: {yes: 2, no: 28}
    note: An invented study of 30 handshakes.
  recovery: {label: Chance that a swab picks DNA up, value: 80%}
templates:
  Item:
    nodes:
      Left:
        label: His DNA was left
        parents: [Act]
        table: {Act=grab: direct, else: indirect}
      Found:
        label: His DNA is found
        role: evidence
        parents: [Left]
        table: {Left=yes: recovery, else: 1/1000}
nodes:
  Act:
    label: What he did
    role: hypothesis
    states: {grab: grabbed her, handshake: shook her hand}
  Collar: {use: Item}
  Sleeve: {use: Item}
  Belt: {use: Item, with: {recovery: 50%}, note: Leather gives up less to a swab.}
h1: Act=grab
prior_odds: unknown
scale: enfsi
evidence: {Collar.Found: yes, Sleeve.Found: yes, Belt.Found: no}
statement:
  reference: Example 24/0117
  author: Dr A. Example, reporting scientist
  date: 12 March 2024
  h1: Mr Adams grabbed Ms Brown by her clothing.
  h2: Mr Adams only shook Ms Brown's hand.
  information:
    - Mr Adams and Ms Brown agree that they met once, on the evening of 2 March.
    - Her coat and belt were collected two hours later.
  assumptions:
    - The DNA that was found came from Mr Adams. That is not in dispute.
    - The items did not touch each other after they were collected.
