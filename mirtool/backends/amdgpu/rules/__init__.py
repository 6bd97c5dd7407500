"""The rules of AMDGPU."""
