# A pump over two weeks: one template, repeated for each day. The numbers are invented.
title: Is the pump's bearing from the bad batch?
templates:
  Shift:
    nodes:
      Worn:
        label: Bearing runs dry
        parents: [previous.Worn, Batch]
        table: {previous.Worn=yes: 60%, "previous.Worn=no, Batch=bad": 30%, else: 3%}
        note: It is greased each night, which does not always help.
      Loud:
        label: Pump is loud
        parents: [Worn]
        table: {Worn=yes: 85%, else: 5%}
nodes:
  Batch: {label: Batch of the bearing, role: hypothesis, states: [bad, good], table: [10%, 90%]}
  AtFirst: {label: Dry when fitted, table: 1%}
  Day: {use: Shift, times: 14, with: {previous.Worn: AtFirst}}
h1: Batch=bad
evidence:
  {Day1.Loud: no, Day2.Loud: yes, Day3.Loud: no, Day4.Loud: no, Day5.Loud: yes,
   Day6.Loud: yes, Day7.Loud: no, Day8.Loud: no, Day9.Loud: yes, Day10.Loud: no,
   Day11.Loud: no, Day12.Loud: yes, Day13.Loud: yes, Day14.Loud: yes}
