# Troubleshooting: a car that will not start, with seven faults and tests that cost minutes.
# The numbers are invented to teach the method. Try: bayesnet-odds ask car.yaml
title: Why will the car not start?
constants:
  misread: 2%
nodes:
  Battery: {label: Battery worn out, role: hypothesis, table: 3%}
  Alternator: {label: Alternator failed, role: hypothesis, table: 1%}
  Terminals: {label: Terminals corroded, role: hypothesis, table: 1.5%}
  Starter: {label: Starter motor failed, role: hypothesis, table: 1%}
  Tank: {label: Tank empty, role: hypothesis, table: 1%}
  Pump: {label: Fuel pump failed, role: hypothesis, table: 0.8%}
  Plugs: {label: Spark plugs fouled, role: hypothesis, table: 1.2%}

  Flat:
    label: Battery is flat
    parents: [Battery, Alternator]
    noisy_or: {Battery=yes: 80%, Alternator=yes: 70%, leak: 0.5%}
  NoPower:
    label: No power reaches the car
    parents: [Flat, Terminals]
    noisy_or: {Flat=yes: 95%, Terminals=yes: 60%}
  NoTurn:
    label: Engine cannot turn
    parents: [NoPower, Starter]
    noisy_or: {NoPower=yes: 98%, Starter=yes: 90%}
  NoFuel:
    label: No fuel reaches the engine
    parents: [Tank, Pump]
    noisy_or: {Tank=yes: 99%, Pump=yes: 90%}
  Dead:
    label: Car will not start
    parents: [NoTurn, NoFuel, Plugs]
    noisy_or: {NoTurn=yes: 99%, NoFuel=yes: 99%, Plugs=yes: 60%, leak: 0.1%}

  Cranks:
    label: Does the engine turn over?
    role: evidence
    cost: 1
    parents: [NoTurn]
    table: {NoTurn=yes: misread, else: 98%}
  Lights:
    label: How are the headlights?
    role: evidence
    cost: 1
    states: [bright, dim, dark]
    parents: [NoPower]
    table: {NoPower=yes: [5%, 55%, 40%], else: [94%, 5%, 1%]}
  Gauge:
    label: Does the fuel gauge show empty?
    role: evidence
    cost: 1
    parents: [Tank, NoPower]
    noisy_or: {Tank=yes: 95%, NoPower=yes: 50%, leak: misread}
  Hum:
    label: Does the pump hum with the key on?
    role: evidence
    cost: 2
    parents: [Pump, NoPower]
    table: {"Pump=no, NoPower=no": 85%, else: 5%}
  Warning:
    label: Was the charging light on last time?
    role: evidence
    cost: 1
    parents: [Alternator]
    table: {Alternator=yes: 70%, else: misread}
  Crust:
    label: Is there a crust on the terminals?
    role: evidence
    cost: 3
    parents: [Terminals]
    table: {Terminals=yes: 90%, else: 8%}
  Spark:
    label: Does a plug spark when tested?
    role: evidence
    cost: 20
    parents: [Plugs]
    table: {Plugs=yes: 10%, else: 97%}
  Volts:
    label: Volts across the battery
    role: evidence
    cost: 5
    parents: [Flat]
    measurement:
      Flat=yes: normal(11.4, 0.6)
      else: normal(12.6, 0.2)
given:
  Dead: yes
