# A murder trial with a witness, an alibi and a blood stain; defence.yaml disputes it.
# The case and all its numbers are invented.
title: Did the defendant kill the victim?
constants:
  eye_accuracy: {value: 70%, label: Chance that the eyewitness is accurate}
  alibi_honest_if_guilty: {value: 10%, label: Chance that the wife is truthful if he is guilty}
  lab_error: {value: 1/1000, label: Chance of a false match at the lab}
nodes:
  Motive: {label: Had a motive, table: 5%}
  Present: {label: Was at the scene, table: 10%}
  Guilty:
    label: Defendant killed the victim
    role: hypothesis
    parents: [Motive, Present]
    table: {Present=no: 0, "Present=yes, Motive=yes": 50%, "Present=yes, Motive=no": 2%}
  Will:
    label: Named in the will
    parents: [Motive]
    table: {Motive=yes: 60%, else: 1%}
  EyeOK: {label: Eyewitness accurate, table: eye_accuracy}
  Eye:
    label: Eyewitness places him there
    parents: [Present, EyeOK]
    table: {"EyeOK=yes, Present=yes": 99%, "EyeOK=yes, Present=no": 1%, else: 30%}
  Sight:
    label: Eyewitness fails sight test
    parents: [EyeOK]
    table: {EyeOK=yes: 5%, else: 60%}
  AlibiOK:
    label: Wife is truthful
    parents: [Guilty]
    table: {Guilty=yes: alibi_honest_if_guilty, else: 80%}
  Alibi:
    label: Wife gives alibi
    parents: [Present, AlibiOK]
    table: {AlibiOK=no: 95%, "AlibiOK=yes, Present=yes": 1%, "AlibiOK=yes, Present=no": 70%}
  Source:
    label: Blood on cuff is the victim's
    parents: [Guilty, Present]
    table: {Guilty=yes: 70%, "Guilty=no, Present=yes": 5%, else: 1/10000}
  Match:
    label: Lab reports a match
    parents: [Source]
    table: {Source=yes: 99%, else: lab_error}
h1: Guilty=yes
scale: enfsi
evidence: {Will: yes, Eye: yes, Sight: yes, Alibi: yes, Match: yes}
