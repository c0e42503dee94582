"""Crews, agents, keys and spaces: who may do what."""
