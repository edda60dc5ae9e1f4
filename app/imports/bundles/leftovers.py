"""Reports the keys of competition.yaml that nothing read."""

from collections import defaultdict

from maskboard.app.imports.bundles.keys import Keys
from maskboard.app.imports.bundles.report import ConversionReport, quoted

PROGRAM_KEYS = ("scoring_program", "ingestion_program", "starting_kit")
_PLACES_NAMED = 3

_KEYS_BY_REASON = {
    "The track's protocol scores, so no program is run or copied.": (
        "scoring_program ingestion_program docker_image competition_docker_image execution_time_limit "
        "is_scoring_only ingestion_only_during_scoring queue"
    ),
    "Put it where teams can download it, and link to it from a page.": (
        "input_data public_data starting_kit datasets show_datasets_from_yaml make_input_data_available"
    ),
    "Upload a sample submission as a baseline.": "solutions",
    "Add them under Manage, Organizers, once they have accounts here.": "admin_names",
    "Teams send a zip to each phase themselves.": "auto_migration auto_migrate_to_this_phase",
    "Teams see their global scores. `detail: objects` shows them more.": (
        "enable_detailed_results show_detailed_results_in_submission_panel "
        "show_detailed_results_in_leaderboard"
    ),
    "It hid logs and files, not scores. To hide scores, set `scores: hidden`.": (
        "hide_output hide_score_output hide_prediction_output"
    ),
    "Only the challenge has one. Add the text to a page.": "description",
    "The protocol defines the columns, and which way is better.": (
        "sort sorting computation computation_indexes computed column_group "
        "column_groups columns leaderboards"
    ),
    "Everyone is in a team. `max_team_size: 1` keeps them single.": "allow_teams require_team_approval",
    "Teams choose the names that the board shows.": "anonymous_leaderboard",
    "Organizers can post announcements.": "enable_forum forum_enabled",
}
_REASONS = {key: reason for reason, keys in _KEYS_BY_REASON.items() for key in keys.split()}


def report_leftovers(keys: Keys, report: ConversionReport) -> None:
    places = defaultdict[str, list[str]](list)
    for key, place, value in keys.unread():
        if value not in (None, "", [], {}):
            places[key].append(place)
    unexplained = []
    for key, found in places.items():
        named = [place or "the top" for place in found[:_PLACES_NAMED]]
        more = f" and {len(found) - len(named)} more" if len(found) > len(named) else ""
        where = f" (in {', '.join(named)}{more})" if any(found) else ""
        if key in _REASONS:
            report.leave(f"{key}{where}. {_REASONS[key]}")
        else:
            unexplained.append(f"{key if key.isidentifier() else quoted(key)}{where}")
    if unexplained:
        report.leave(f"Other keys: {', '.join(unexplained)}.")


def program_paths(keys: Keys) -> set[str]:
    return {
        value for key, _, value in keys.unread() if key in PROGRAM_KEYS and isinstance(value, str) and value
    }
