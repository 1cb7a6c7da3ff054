"""The dictionary that parses stems on demand, against spylls' own."""

from spylls.hunspell import Dictionary

from unseen.names.dictionary import is_in_dictionary


def test_it_accepts_the_words_that_the_whole_dictionary_does():
    whole = Dictionary.from_files("en_US")
    stems = [word.stem for word in whole.dic.words[::97] if len(word.stem) > 2]
    words = [form for stem in stems for form in (stem, f"{stem}s", f"re{stem}ed", f"{stem}'s")]
    words += ["21st", "21th", "7", "well-read", "McDonald", "Zorvan", "1th"]
    words += [case(word) for word in words for case in (str.lower, str.title, str.upper)]
    accepted = set(filter(is_in_dictionary, words))
    assert accepted == set(filter(whole.lookup, words))
    assert {"21st", "well-read", "MCDONALD"} <= accepted
    assert accepted.isdisjoint({"21th", "Zorvan", "mcdonald"})
