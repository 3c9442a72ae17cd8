"""Tree search. It is written once, and each world binds it to its own transition."""
