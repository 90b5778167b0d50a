import pypdfium2
import pytest

from bodyscan_gui.report.capture_guide import write_capture_guide


@pytest.mark.parametrize(("paper", "size"), [("a4", (595, 842)), ("letter", (612, 792))])
def test_the_guide_is_one_page_that_keeps_within_its_margins(tmp_path, paper, size):
    write_capture_guide(tmp_path / "guide.pdf", paper)
    (page,) = pypdfium2.PdfDocument((tmp_path / "guide.pdf").read_bytes())
    assert page.get_size() == pytest.approx(size, abs=1)
    text = page.get_textpage().get_text_range()
    assert all(topic in text for topic in ("Distance", "Pose", "Clothing", "Light"))
    picture = page.render().to_numpy()[..., :3].copy()
    assert picture.min() < 100
    picture[36:-36, 36:-36] = 255
    assert picture.min() == 255
