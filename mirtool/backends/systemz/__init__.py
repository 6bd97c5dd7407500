"""The SystemZ back end."""
