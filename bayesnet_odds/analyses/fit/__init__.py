"""Learn a network's numbers from data.

`counting` has `fit`, and reads as a summary. `outline` says what is to be learned, and `rows` reads
the data. `numbers` lays out all that is learned as one vector, and estimates it from counts: the M
step. `expectation` finds the counts that some numbers lead one to expect: the E step. `em` takes
these in turn, `hidden` chooses where to start, and `information` judges the result.
"""
