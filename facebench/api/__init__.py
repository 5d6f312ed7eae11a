"""The Python API, which `import facebench` gives."""
