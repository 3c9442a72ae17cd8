"""Filters, and what is summarised from their particles."""
