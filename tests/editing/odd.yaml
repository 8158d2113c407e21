%YAML 1.1
---
# A file in every style at once. 😀
Title:   'Odd, but valid'   # kept
constants: {rate: 5%,   # of a false alarm
    false alarm: 1/200,
    mix: {counts: {low: 3, mid: 4, high: 5}}}
Nodes:
     # the cause
     Ill:
        table: &prior 20%     # from a survey
     Old: {table: *prior}
     Bare:
     Level:
        states:
        - low     # first
        - mid
        # the worst
        - high
        cuts: [1, 2]
        parents: [ill]
        table:
            ill=YES: mix
            Else: {low: 0.5, high: "0.5"}

     Test: &test
        Parents: &both [Ill, Old]
        note: |
            Two
            lines.
        table:
          - - [0.9, 0.1]   # both
            - [0.8, 0.2]
          - - - 0.3
              - 0.7
            - [0.1, 0.9]
     Again:
        <<: *test
        label: The same again
     Any:
        parents: *both
        noisy_or: {Ill=yes: 0.6, Old=yes: false alarm, leak: rate}
     Grade:
        states: {bad: , mild: Mild, none: }
        parents: Level
        noisy_max:
           ? Level=mid|high
           : [0.5, 0.3, 0.2]
           leak: [0, 0.1, 0.9]
     Sum:
        parents: [Level, Old]
        equals: >-   # folded
           Level in {'mid', 'high'}
           and not Old
     Study:
        parents: [Level]
        table: {Level=low: 0.1, Level=mid: 0.2, Level=high: 0.4,}
        sample_size: {Level=low: 10, else: 20}
     Ratio: {parents: [Ill], likelihood: {Ill=yes: 4, else: 1}}
     Lab: {parents: [Ill], measurement: "normal(5 + 2 * Ill, 1)"}
h1: {not: Ill=no}
actions:
     treat: {Ill=yes: -5, else: -3 - Old}
     wait: -4
evidence:
     # seen first
     test: yes   # by Dr A
     Level: 1.5
     Grade: [bad, Mild]
     Any: {yes: 0.8, no: 0.2}
     Lab: 6
groups: {Both: [Test, any]}
...
