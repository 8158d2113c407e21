"""Tables, drawings, charts and the report. They read results, and run no analysis.

A result gets its table from a function marked ``@sheet_of.register``, and its picture from one
marked ``@picture_of.register``. The modules of this folder are imported when a view is first
missed, so there is no list of views to keep, and a program that shows nothing loads none.
"""
