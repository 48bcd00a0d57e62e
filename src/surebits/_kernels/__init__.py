"""All compiled code. Kernels take validated arrays and release the GIL."""
