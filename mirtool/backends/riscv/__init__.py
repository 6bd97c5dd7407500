"""The RISC-V back end."""
