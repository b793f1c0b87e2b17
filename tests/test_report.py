"""report.html, in headless Chromium."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import decert
from decert.data.source import SAMPLE
from decert.report import gallery
from tests.helpers import block, certificate, issue, judgment, labelled, pair, read_lines
from tests.stand_in import verdict_of

MARKUP = '</script><img src=x onerror="document.title=1"><b id=mine>{{ 7 * 7 }}&amp;<!--'


@pytest.fixture
def opened():
    """Gives a page, and fails the test if it had an error or asked for anything else."""
    if not (program := os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the path, and CHROMIUM is not set")
    troubles = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:

        def open_page(folder, **options):
            page = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True, **options)
            page.on("pageerror", troubles.append)
            page.on("console", lambda message: troubles.append(message.text))
            page.on("request", lambda request: request.url.endswith("report.html") or troubles.append(request.url))
            page.goto((Path(folder) / "report.html").resolve().as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= 1280
            return page

        yield open_page
    assert not troubles


def test_a_builds_pools_can_be_searched_filtered_and_read(opened, run):
    summary = decert.build(SAMPLE, run, exhaustive=True)
    page = opened(run)
    for title in (
        "Where the 52 rows went",
        "Skew of the 33 DPO pairs",
        "Cost to date",
        "Scores by judge model",
        "Scores by domain",
    ):
        expect(page.get_by_role("heading", name=title)).to_be_visible()
    expect(page.locator("#sample")).to_have_count(0)
    page.select_option("#kind", "rationale pair")
    expect(page.locator(".row")).to_have_count(summary.counts.rows["rationale_pair"])
    page.fill("#search", "DICT.fromkeys")
    expect(page.locator(".why")).to_contain_text("rests on a claim that does not hold")
    chosen, rejected = page.locator(".two .judgment").all()
    assert chosen.bounding_box()["y"] == rejected.bounding_box()["y"] and "margin" in chosen.inner_text()
    colours = {
        page.locator(f".two li.{label}").first.evaluate("it => getComputedStyle(it).borderLeftColor")
        for label in ("yes", "no")
    }
    assert len(colours) == 2 and "covered by" in chosen.inner_text()


def test_it_is_light_or_dark_as_the_reader_wants(opened, run):
    decert.build([labelled()], run)

    def brightness(page):
        return int(page.evaluate("getComputedStyle(document.documentElement).backgroundColor")[4:].split(",")[0])

    light, dark = (opened(run, color_scheme=scheme) for scheme in ("light", "dark"))
    assert brightness(dark) < 50 and brightness(light) > 200
    dark.click("#theme")
    assert brightness(dark) > 200


@pytest.mark.parametrize("command", [decert.build, decert.audit])
def test_users_text_stays_text_and_its_quotes_are_marked(command, opened, run):
    text = certificate(block(a=f'It says "&amp;" and `<b id=mine>`. {MARKUP}'))
    row = labelled(
        id=MARKUP,
        prompt=MARKUP,
        response_a=MARKUP,
        domain=MARKUP,
        issues=[issue(issue=MARKUP)],
        judgments=[judgment(text, model=MARKUP)],
    )
    policy = {"correctness": {"weight": 1, "description": "True."}}
    command([row], run, decert.load_config(overrides={"policies": {MARKUP: policy}}))
    page = opened(run)
    page.fill("#search", "<b id=mine>{{")
    expect(page.locator("mark")).to_have_text(["document.title=1", "<b id=mine>", "&amp;"])
    assert page.locator("img, #mine").count() == 0 and page.inner_text("body").count(MARKUP) >= 7


def test_a_large_run_shows_a_sample_that_has_every_kind_and_says_so(opened, run, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_POOLS", 5)
    rows = [labelled(number, winner="AB"[number % 2], judgments=[judgment()]) for number in range(300)]
    decert.build([*rows, labelled(300)], run)
    page = opened(run)
    expect(page.locator("#sample")).to_contain_text("of the 301 pools")
    page.select_option("#kind", "right verdict, unsound reasons")
    expect(page.locator(".row > summary b")).to_have_text(["p300"])


def test_an_evaluation_and_a_check_have_their_pages(opened, server, configure):
    decert.check(config=configure(), limit=4, out="check")
    server.answer = lambda call: verdict_of("A") if call.body["model"] == "other" and call.role == "judge" else None
    decert.evaluate(list(map(pair, range(8))), ["hosted_vllm/small", "hosted_vllm/other"], "eval", configure())
    page = opened("eval")
    page.select_option("#kind", "order flip")
    expect(page.locator(".judgment")).to_have_count(4)
    assert "beyond noise" in page.inner_text(".panels") and "Seen in sample 0" in page.inner_text(".pool")
    page = opened("check")
    page.select_option("#kind", "false yes")
    expect(page.locator(".pool")).to_contain_text("The labels say that this does not hold.")
    assert "The verifier is rated fail" in page.inner_text("body")


def test_an_evaluation_shows_the_audit_of_each_certificate_that_it_measured(opened, configure):
    rows = [{"prompt": f"Question {number}?", "chosen": "good", "rejected": "poor"} for number in range(6)]
    decert.evaluate(rows, out="eval", config=configure(), measures=["certificate"])
    audits = [row["audit"] for row in read_lines(next(Path("eval").glob("verdicts-*")))]
    assert {each["swapped"] for each in audits} == {False, True}
    page = opened("eval")
    expect(page.locator(".panel", has_text="Scores by judge model").locator(".bins")).to_have_count(4)
    for row, audit in zip(page.locator(".row").all(), audits, strict=True):
        row.evaluate("it => it.open = true")
        audited = row.locator(".judgment").nth(int(audit["swapped"]))
        expect(audited.locator("ol li.yes")).to_have_count(3)
        assert "covered by 2" in audited.inner_text() and row.locator(".chip.yes", has_text="picks A").count() == 2


def test_the_skew_of_the_pairs_is_counted(run):
    short, long = certificate(), certificate(block(a="Response A says " + "much " * 20))
    judgments = [judgment(long, model="large"), judgment(short, support=["no"] * 3, model="small")]
    skew = decert.build([labelled(0, judgments=judgments, response_a="good and long")], run).skew
    assert (skew.for_first, skew.for_longer_response, skew.chosen_is_longer) == (1, 1, 1)
    assert (skew.chosen_by, skew.rejected_by) == ({"large": 1}, {"small": 1})
