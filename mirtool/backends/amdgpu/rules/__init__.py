"""The rules of AMDGPU."""

PARTS = ("state", "operands", "sources", "lanes", "memory")
