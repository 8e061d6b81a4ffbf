"""Compiles a Python function by interpreting its syntax tree over symbolic values."""
