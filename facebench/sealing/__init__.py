"""Blind lists, the split, the leak audit and the participants' package. No Django."""
