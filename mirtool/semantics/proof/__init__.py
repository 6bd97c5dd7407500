"""Deciding whether one function refines another, by testing and with the solver."""
