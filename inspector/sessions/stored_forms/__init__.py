"""The form in which each thing is stored, and its mapping to and from the program's classes.

A `...Row` has the columns of a table, and a `...Form` has the keys of a JSON document. Their field
names are the stored format, so they never change. The program's own classes may change freely.
"""
