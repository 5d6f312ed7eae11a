import subprocess

import pytest


@pytest.fixture
def typeset(program, tmp_path):
    """Compiles main.tex among the files. Gives the PDF's text and LaTeX's log."""

    def run(name, *arguments):
        done = subprocess.run([program(name), *arguments], cwd=tmp_path, capture_output=True, timeout=120)
        output = done.stdout.decode(errors="replace")
        assert done.returncode == 0, output[-2000:]
        return output

    def compile_files(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content)
        latex = ("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "main")
        log = run(*latex)
        if "references.bib" in files:
            run("bibtex", "main")
            run(*latex)
            log = run(*latex)
        return run("pdftotext", "-layout", "main.pdf", "-"), log

    return compile_files
