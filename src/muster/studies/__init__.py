"""Many runs, locally or on Ray, and their comparison."""
