"""Finding the states from which a policy does avoidably badly."""
