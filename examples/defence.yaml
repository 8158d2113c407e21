# The defence's answer to trial.yaml, which must be saved beside it. The numbers are invented.
# Try: bayesnet-odds compare trial.yaml defence.yaml -o sides.html
title: The defence's numbers
network: trial.yaml
constants:
  eye_accuracy:
    label: Chance that the eyewitness is accurate
    value: 30%
    note: It was dark, and she saw him from across the street.
  lab_error:
    label: Chance of a false match at the lab
    value: 1/50
    note: The cuff and the victim's blood were handled on the same bench.
