"""competition.yaml means here what it meant on its platform."""

import pytest

from tests.support.bundles import CODABENCH, CODALAB, converted


def codalab(folder, first="", top=""):
    return converted(folder, CODALAB.replace("label: Dev,", f"label: Dev, {first}") + top)


def codabench(folder, phase="", board="", top=""):
    settings = CODABENCH.replace("tasks: [0]", f"{phase} tasks: [0]").replace("Results,", f"Results, {board}")
    return converted(folder, settings + top)


def values(phase, *keys):
    return tuple(phase.get(key) for key in keys)


def test_a_codalab_phase_ends_as_the_next_starts(tmp_path):
    made = codalab(tmp_path, top="end_date: 2022-03-04 12:00:00+02:00")
    assert [values(phase, "opens_at", "closes_at") for phase in made.phases] == [
        ("2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"),
        ("2021-01-01T00:00:00Z", "2022-03-04T10:00:00Z"),
    ]
    keys = "max_submissions", "max_per_day", "scores", "ranking", "decimals"
    assert values(made.phases[0], *keys) == (100, 999, "public", "chosen", 3)
    assert made.file["registration"] == "approval"
    assert "closes_at" not in codalab(tmp_path, "phase_never_ends: True,").phases[0]


def test_an_end_before_the_start_never_opens_the_phase(tmp_path):
    made = codalab(tmp_path, top="end_date: 2019-01-01")
    assert made.phases[1]["closes_at"] == "2021-01-01T00:00:01Z"
    assert "never open" in made.said


@pytest.mark.parametrize(
    ("first", "top", "scores", "ranking"),
    [
        ("leaderboard_management_mode: hide_results,", "", "hidden", "latest"),
        ("leaderboard_management_mode: hide_result,", "", "hidden", "latest"),
        (
            "leaderboard_management_mode: default,",
            "force_submission_to_leaderboard: true",
            "public",
            "latest",
        ),
        (
            "force_best_submission_to_leaderboard: yes,",
            "force_submission_to_leaderboard: true",
            "public",
            "best",
        ),
    ],
)
def test_codalabs_blindness_and_ranking(tmp_path, first, top, scores, ranking):
    assert values(codalab(tmp_path, first, top).phases[0], "scores", "ranking") == (scores, ranking)


def test_codalabs_own_dump_is_blind_because_it_does_not_say(tmp_path):
    made = converted(
        tmp_path, CODALAB.replace("html: {", "html: {get_starting_kit: kit.html, "), {"kit.html": b""}
    )
    assert [phase["scores"] for phase in made.phases] == ["hidden", "hidden"]
    assert "Warning" in made.said and '"kit.html" is empty' in made.said


def test_a_limit_of_zero_has_opposite_meanings(tmp_path):
    closed = codalab(tmp_path, "max_submissions_per_day: 0,")
    assert values(closed.phases[0], "max_per_day", "registration") == (1, "invite")
    assert "nobody could submit" in closed.said
    unlimited = codabench(tmp_path, "max_submissions_per_day: 0, max_submissions: null,").phases[0]
    assert values(unlimited, "max_per_day", "max_submissions", "registration") == (None, None, None)
    assert values(codabench(tmp_path).phases[0], "max_per_day", "max_submissions") == (5, 100)


def test_a_parallel_parents_children_become_tracks(tmp_path):
    child = "  {0}: {{phasenumber: {0}, label: Part {0}, parent_phasenumber: 1, start_date: 2020-01-01}}\n"
    settings = CODALAB.replace("label: Dev,", "label: Dev, is_parallel_parent: true,")
    made = converted(
        tmp_path, settings.replace("leaderboard:", child.format(3) + child.format(4) + "leaderboard:")
    )
    assert [[phase["title"] for phase in track["phases"]] for track in made.file["tracks"]] == [
        ["Dev", "Final"],
        ["Dev"],
    ]
    assert made.phases[1].get("closes_at") is None and "parallel parent" in made.said


@pytest.mark.parametrize(
    ("end", "moment"),
    [
        ("6-15-2020", "2020-06-15T00:00:00Z"),
        ("13-1-2026", "2026-01-13T00:00:00Z"),
        ("2026-01-02", "2026-01-02T00:00:00Z"),
        ("'2026-01-02 23:59:00-12:00'", "2026-01-03T11:59:00Z"),
        ("'March 4, 2026 10:00 UTC'", "2026-03-04T10:00:00Z"),
    ],
)
def test_codabenchs_dates(tmp_path, end, moment):
    phase = codabench(tmp_path, f"end: {end},").phases[0]
    assert values(phase, "opens_at", "closes_at") == ("2020-01-02T00:00:00Z", moment)


@pytest.mark.parametrize(
    ("board", "scores", "ranking"),
    [
        ("", "public", "chosen"),
        ("hidden: True, submission_rule: Force_Best,", "own", "best"),
        ("hidden: perhaps, submission_rule: Force_Latest_Multiple,", "own", "latest"),
    ],
)
def test_codabenchs_blindness_and_ranking(tmp_path, board, scores, ranking):
    assert values(codabench(tmp_path, board=board).phases[0], "scores", "ranking") == (scores, ranking)


def test_the_primary_column_ranks_and_gives_the_decimals(tmp_path):
    columns = "precision: 3}, {title: F Mean, key: f, index: 1, precision: 9}], primary_index: 1}"
    made = converted(tmp_path, CODABENCH.replace("precision: 3}]}", columns))
    assert (made.file["tracks"][0]["rank_by"], made.phases[0]["decimals"]) == ("F-Mean", 6)


def test_the_fact_sheet_becomes_questions(tmp_path):
    sheet = """fact_sheet: {
      "extra": {"key": "extra data?", "type": "checkbox", "title": "Extra data?", "selection": [true, false],
                "is_required": "true", "is_on_leaderboard": "false"},
      "size": {"key": "size", "type": "select", "title": "", "selection": ["", "S", "L"],
               "is_on_leaderboard": "true"},
      "name": {"key": "name", "type": "text", "title": "Method", "selection": ""}}"""
    assert codabench(tmp_path, top=sheet).phases[0]["questions"] == [
        {"key": "extra-data", "text": "Extra data?", "type": "yes-no", "required": True},
        {
            "key": "size",
            "text": "size",
            "type": "choice",
            "choices": ["S", "L"],
            "on_board": True,
            "heading": "size",
        },
        {"key": "name", "text": "Method", "type": "text"},
    ]


def test_every_key_that_is_not_carried_over_is_named(tmp_path):
    said = codabench(tmp_path, "hide_output: true, new_in_2030: 7,", top="docker_image: x").said
    assert all(
        key in said.partition("No counterpart")[2]
        for key in ("hide_output", "new_in_2030", "docker_image", "scoring_program")
    )


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f"title: First try{text}end_date:\n".encode(),
        lambda text: text.replace("title: Moving", "title: !!python/unicode Moving").encode(),
        lambda text: text.replace("  1: {", "  1: &dev {").replace("2: {", "2: {<<: *dev, ").encode(),
    ],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    assert (
        converted(tmp_path, CODALAB, {"competition.yaml": saved(CODALAB)}).file
        == converted(tmp_path, CODALAB).file
    )


def test_version_2_is_recognized_without_its_number(tmp_path):
    assert (
        converted(tmp_path, CODABENCH.replace("version: 2", "")).file == converted(tmp_path, CODABENCH).file
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1-2-2020", "soon", 'phases.0.start is "soon"'),
        ("1-2-2020", "2020", "phases.0.start"),
        ("1-2-2020", "1-2-2020 23:59 AOE", "phases.0.start"),
        ("tasks: [0]", "tasks: [4]", 'names the task "4"'),
        ("tasks: [0]", "max_submissions: lots", "whole number"),
        ("version: 2", "version: 3", "version"),
        ("title: Moving boxes", "", "title is missing"),
        ("title: Moving boxes", "title: [a", "cannot be read at line"),
        ("  - {name: Dev, start: 1-2-2020, tasks: [0]}", "  - Dev", "phases.0 must hold keys"),
        ("  - {name: Dev, start: 1-2-2020, tasks: [0]}", "", "phases is missing"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(tmp_path, old, new, cause):
    made = converted(tmp_path, CODABENCH.replace(old, new))
    assert (made.status, cause in made.said) == (2, True), made.said
    assert [path.suffix for path in tmp_path.iterdir()] == [".zip"]


def test_a_title_without_latin_letters_is_named_after_its_kind(tmp_path):
    settings = CODALAB.replace("Moving boxes", "视频分割").replace("Dev", "初赛").replace("Final", "决赛")
    made = converted(tmp_path, settings)
    assert values(made.file, "slug", "title") == ("challenge", "视频分割")
    assert [values(phase, "slug", "title") for phase in made.phases] == [
        ("phase", "初赛"),
        ("phase-2", "决赛"),
    ]
