from reservations.core.text import fold


def test_folding_ignores_accents_and_width_but_not_japanese_voicing():
    assert fold(" ZOË  Müller") == fold("zoe muller")
    assert fold("ｶﾞﾄｳ") == fold("ガトウ") != fold("カトウ")
