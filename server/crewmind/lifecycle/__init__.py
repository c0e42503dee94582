"""How memory ages: importance decays, facts recur, text cools, and time runs out."""
