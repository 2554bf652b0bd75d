"""Every lesson has its place in the index, a short script, and a page whose solutions hold."""

import ast
import re
from importlib import import_module

import matplotlib.pyplot as plt
import pytest
from support import ROOT

import neurosim as ns

INDEX, PAGES = ROOT / "scenarios/README.md", ROOT / "docs/course"
LESSONS = sorted(script.stem for script in ROOT.glob("scenarios/*.py"))
STUDENT = "STUDENT = 20271234"
OTHER_STUDENTS = [0, 50, 987654321012]

each_lesson = pytest.mark.parametrize("lesson", LESSONS)


def script(lesson):
    return (ROOT / f"scenarios/{lesson}.py").read_text(encoding="utf-8")


def page(lesson):
    return (PAGES / f"{lesson}.md").read_text(encoding="utf-8")


def question(lesson):
    return ast.get_docstring(ast.parse(script(lesson))).splitlines()[0]


def blocks(text):
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)


def test_the_index_lists_every_lesson_once():
    rows = re.findall(
        r"^\| \[`(\w+)\.py`\]\(\1\.py\) \| \[(.*?)\]\(\.\./docs/course/\1\.md\) \|",
        INDEX.read_text(encoding="utf-8"),
        re.MULTILINE,
    )
    lessons, questions = zip(*rows, strict=True)
    assert sorted(lessons) == LESSONS == sorted(file.stem for file in PAGES.glob("*.md"))
    assert list(questions) == list(map(question, lessons))


@each_lesson
def test_a_script_is_short_and_opens_with_its_question(lesson):
    assert question(lesson).endswith("?")
    assert len(script(lesson).splitlines()) <= 75


@each_lesson
def test_a_lesson_uses_public_names_only(lesson):
    for node in ast.walk(ast.parse("\n".join([script(lesson), *blocks(page(lesson))]))):
        match node:
            case ast.Attribute(value=ast.Name(id="ns"), attr=name):
                assert name in ns.__all__
            case ast.Attribute(attr=name):
                assert not re.match(r"_[^_]", name)
            case ast.ImportFrom(module=module, names=names) if module.startswith("neurosim"):
                assert {alias.name for alias in names} <= set(import_module(module).__all__)


@each_lesson
def test_a_page_has_its_question_command_and_figure(lesson):
    text = page(lesson)
    assert text.startswith(f"# {question(lesson)}\n")
    assert f"python scenarios/{lesson}.py" in text
    ((description, path),) = re.findall(rf"!\[([^]]*)\]\(((?:\.\./)?{lesson}\.png)\)", text)
    assert len(description.split()) >= 8
    assert (PAGES / path).stat().st_size < 60_000


@each_lesson
def test_a_page_has_two_or_three_solved_exercises(lesson):
    _, exercises = page(lesson).split("\n## Exercises\n")
    pattern = r"<details><summary>Solution</summary>\n\n(.*?)</details>"
    solutions = re.findall(pattern, exercises, re.DOTALL)
    assert len(solutions) in (2, 3)
    assert all("assert " in "".join(blocks(solution)) for solution in solutions)


@each_lesson
def test_the_solutions_hold_for_any_student(lesson, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope = {}
    for number, block in enumerate(blocks(page(lesson)), 1):
        name = f"{lesson}.md, block {number}"
        for student in OTHER_STUDENTS if STUDENT in block else ():
            exec(compile(block.replace(STUDENT, f"STUDENT = {student}"), name, "exec"), dict(scope))
        exec(compile(block, name, "exec"), scope)
    plt.close("all")


def test_some_exercises_are_seeded_by_a_student_number():
    seeded = [block for lesson in LESSONS for block in blocks(page(lesson)) if STUDENT in block]
    assert len(seeded) >= 2
    assert all(block.count("STUDENT") > 1 for block in seeded)
