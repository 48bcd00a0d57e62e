"""Codes and row weights become tables of counts. Only this package calls the counting kernels."""
