"""All of Numba. Each public function is a plain call, and tests/model/test_kernels.py holds it equal to NumPy."""
