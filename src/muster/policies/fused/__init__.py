"""The steps that touch every row of every decision, compiled for the CPU, each as one pass forward and one back.

Plain torch walks over the rows once for each operation, and at these widths that costs more than the arithmetic.
Each step has a plain twin in `packed`, which GPUs and export use, and which the tests hold it to.
"""
