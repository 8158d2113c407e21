# Statistics: 140 heads in 250 spins. The best-fitting bias wins, and the Bayes factor disagrees.
# The data are those of a Belgian euro coin, as discussed by MacKay (2003).
title: Is the coin biased?
nodes:
  Coin: {role: hypothesis, states: [biased, fair], table: [1/2, 1/2]}
  Bias:
    parents: [Coin]
    parameter:
      Coin=biased: beta(1, 1)
      Coin=fair: 0.5
  Heads:
    role: evidence
    parents: [Bias]
    measurement: binomial(250, Bias)
h1: Coin=biased
evidence:
  Heads: 140
