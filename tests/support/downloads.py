"""Small downloads and submissions of the later protocols."""

import json

from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.protocols.common.examples import example_results, example_truth
from tests.support.clips import predicted_clips, true_clips

OFFICIAL = ("mose-v2", "lvos", "sa-v", "vost", "mevis")
UNOFFICIAL = ("mose", "youtube-vos", "mevis-v2", "ref-youtube-vos", "ref-davis")
LATER_PROTOCOLS = (*OFFICIAL, *UNOFFICIAL, "multi-segment")


def truth_files(protocol, truth=None):
    return dict(example_truth(PROTOCOLS[protocol], truth or true_clips()))


def results_files(protocol, predicted=None, truth=None):
    return dict(example_results(PROTOCOLS[protocol], truth or true_clips(), predicted or predicted_clips()))


def with_json(files, ending, change):
    """`change` edits the parsed file whose path has this ending."""
    (path,) = (path for path in files if path.endswith(ending))
    document = json.loads(files[path])
    change(document)
    return files | {path: json.dumps(document).encode()}
