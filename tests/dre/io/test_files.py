import gzip

import pytest

from dre import InputError
from dre.io.files import decode, text_lines


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(
            (name, "Crew,Wins\nZürich,7\n")
            for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")
        ),
        ("utf-8", '<meta charset="windows-1252">\nZürich\n'),
        ("utf-8", "\x1b[1mCrew\x1b[0m,é\n"),
        ("utf-8", "a\n" * 150_000 + "é\n"),
        ("cp1252", "Item,Price\nTea,£3\nCake,£4\n"),
        ("cp1252", "Name,Note\nSøren,it’s 5 m³\n"),
        ("cp1252", "City,Temp,Rain\n" + "".join(f"Oslo,{n}°C,{n}1\n" for n in range(6))),
        ("cp1252", "City,Temp\nOslo,5°C\nRome,21°C\n"),
        ("cp1252", "Site,Temp,Dose\nZürich,4 °C,5µg\nBern,6 °C,7µg\n"),
        ("big5", "城市,氣溫\n台北,25°C\n高雄,27°C\n"),
        ("cp1250", "Name,Wins\nPaweł,7\nAnna,9\n"),
        ("cp1251", "Город,Число\nМосква,7\n"),
        ("cp932", "都市,人口\n東京,1400\n大阪,880\n"),
        ("big5", "城市,人口\n臺北,250\n高雄,270\n"),
    ],
    ids=lambda value: value[:10],
)
def test_text_is_decoded_and_a_legacy_encoding_is_named(tmp_path, caplog, encoding, text):
    assert decode(text.encode(encoding)) == text
    assert ("reading it as" in caplog.text) != encoding.startswith("utf")
    (tmp_path / "t.gz").write_bytes(gzip.compress(text.encode(encoding)))
    assert list(text_lines(tmp_path / "t.gz")) == list(enumerate(text.split("\n")[:-1], 1))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ((b"a" * 999 + b"\n") * 1100 + b"\xa3\n", "line 1101: not valid utf-8"),
        ("a,b\n1,2\n".encode("utf-16")[:-1], "damaged or cut short"),
    ],
    ids=["late", "cut"],
)
def test_bytes_that_do_not_decode_are_refused_and_not_replaced(tmp_path, data, cause):
    (tmp_path / "t").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        list(text_lines(tmp_path / "t"))
