# Journalism: three outlets run a story, and two of them have it from one informant.
# The numbers are invented. To model a shared source, give it a node of its own, and make that
# node the parent of every finding that draws on it.
title: Is the factory closing?
nodes:
  Factory:
    role: hypothesis
    states: [closing, sold, staying]
    table: [5%, 10%, 85%]
  Informant:
    parents: [Factory]
    table: {Factory=closing: 80%, Factory=sold: 30%, Factory=staying: 3%}
    note: Whether the informant is spreading word of a closure. Nobody observes this directly.
  Herald:
    role: evidence
    parents: [Informant]
    table: {Informant=yes: 90%, else: 1%}
  Courier:
    role: evidence
    parents: [Informant]
    table: {Informant=yes: 70%, else: 0.5%}
  Radio:
    role: evidence
    parents: [Factory]
    table: {Factory=closing: 40%, Factory=sold: 20%, Factory=staying: 5%}
    note: The radio station talks to the workers, and not to the informant.
h1: Factory=closing
h2: Factory=staying
evidence:
  Herald: yes
  Courier: yes
  Radio: yes
