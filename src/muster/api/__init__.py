"""One function for each command, which only wires the parts below.

A signature and its docstring are also the flags and the help of the command. So that help is instant, the functions
import their parts when they are called.
"""
