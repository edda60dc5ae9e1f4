"""Each phase's sample.zip."""

import numpy as np
import pytest

import maskboard
from maskboard.scoring import synthetic
from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.protocols.common.examples import example_truth
from maskboard.scoring.submission.sample import write_sample
from maskboard.scoring.truth.importing import import_truth
from maskboard.scoring.truth.manifest import Manifest
from tests.support import instances, pooled
from tests.support.site import PHASE


def score_of_sample(truth, protocol, folder):
    public = import_truth(truth, folder / "stored.zip", protocol).manifest
    sent = public.to_json()
    write_sample(Manifest.from_json(sent) if protocol.name in PROTOCOLS else public, folder / "sample.zip")
    return maskboard.score(folder / "sample.zip", truth, protocol=protocol)


@pytest.mark.parametrize(
    "name", [name for name, p in PROTOCOLS.items() if p.takes_uploads and p.has_pictures]
)
def test_every_protocol_scores_its_sample(name, tmp_path):
    scene = synthetic.make_scene(4, sequences=4, frames=6, width=64, height=48, max_objects=2)
    clips = {video: np.stack(list(masks)) for video, masks in synthetic.true_clips(scene).items()}
    synthetic.write_files(example_truth(PROTOCOLS[name], clips), tmp_path / "truth.zip")
    result = score_of_sample(tmp_path / "truth.zip", PROTOCOLS[name], tmp_path)
    assert result.global_scores[PROTOCOLS[name].ranked_by.name] < 0.8


def test_a_protocol_that_reads_json_has_a_sample_too(tmp_path):
    pooled.write_truth(tmp_path / "truth.zip")
    protocol = pooled.Pooled()
    assert (
        score_of_sample(tmp_path / "truth.zip", protocol, tmp_path).global_scores[protocol.ranked_by.name]
        == 0
    )


def test_a_sample_with_no_tracks_is_valid(tmp_path):
    instances.write_truth(
        tmp_path / "truth.zip", instances.truth_document(*instances.random_tracks(3, videos=2)[:2])
    )
    assert (
        score_of_sample(tmp_path / "truth.zip", PROTOCOLS["youtube-vis"], tmp_path).global_scores["AP"] == 0
    )


def test_the_submit_page_offers_a_sample_that_the_phase_scores(site, tmp_path):
    site.apply()
    page = site.anonymous.browser.get(PHASE).text
    assert f'href="{PHASE}/sample.zip"' in page
    assert "pip install ./lite\nmaskboard login http://testserver\nmaskboard submit davis/main/dev" in page
    sample = site.anonymous.api.get(f"{PHASE}/sample.zip").content
    assert site.anonymous.browser.get(f"{PHASE}/sample.zip").content == sample
    (tmp_path / "sample.zip").write_bytes(sample)
    assert site.user("ada").submit(tmp_path / "sample.zip")["status"] == "finished"
