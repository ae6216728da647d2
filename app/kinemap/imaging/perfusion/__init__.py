"""Pharmacokinetics: concentration from signal, arterial input functions and the Tofts models."""
