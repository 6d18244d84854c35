"""Text in the encodings that spreadsheets save, turned into UTF-8."""

import codecs
import re
from itertools import islice

from setrules.base.errors import InputError
from setrules.user_files.table import quoted

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WESTERN = ("cp1252", "mac_roman")
_OTHERS = ("cp1250", "cp1251", "cp1253", "cp932", "gb18030", "cp949", "cp950")
# The byte pairs of each script's everyday characters. Korean's lie within those of Chinese.
_EVERYDAY = {
    "cp949": rb"[\xb0-\xc8][\xa1-\xfe]",
    "gb18030": rb"[\xa1\xa3\xb0-\xd7][\xa1-\xfe]",
    "cp932": rb"[\x81-\x83\x88-\x98][\x40-\xfc]",
    "cp950": rb"[\xa1\xa4-\xc6][\x40-\x7e\xa1-\xfe]",
}
_BLOCK = 1 << 22


def to_utf8(source: str, data: bytes) -> tuple[bytes, list[str]]:
    """The text as UTF-8 with no byte-order mark, and a note if its encoding was guessed."""
    if encoding := _wide_encoding(data):
        return _recode(source, data, encoding).removeprefix(codecs.BOM_UTF8), []
    head = data[:4096]
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", head)) > len(head) / 20:
        raise InputError(f"{source}: this is not a CSV, TSV, xlsx or Parquet file.")
    if data.startswith(codecs.BOM_UTF8):
        return _recode(source, data, "utf-8-sig"), []
    if data.isascii() or _decodes(data, "utf-8"):
        return data, []
    lines = (match[0] for match in re.finditer(rb"[^\r\n]+", data))
    sample = b"\n".join(islice((line for line in lines if not line.isascii()), 500))
    # A guess for a file that begins as UTF-8 would split each accented name into two.
    if _decodes(sample.partition(b"\n")[0], "utf-8"):
        return _recode(source, data, "utf-8"), []  # names the row at which UTF-8 stops
    encoding = _guess(sample)
    words = re.split(r"[\s,;|\"]+", sample.decode(encoding), flags=re.ASCII)
    example = next(word for word in words if not word.isascii())
    note = (
        f"{source}: the text is not UTF-8 and was read as {encoding}. "
        f"If {quoted(example)} looks wrong, save the file as CSV UTF-8."
    )
    return _recode(source, data, encoding), [note]


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows in the zero byte of each ASCII character.
    even, odd = data[0:4096:2], data[1:4096:2]
    for zeros, others, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > len(zeros) / 2 and others.count(0) < len(others) / 10:
            return encoding
    return None


def _decodes(data: bytes, encoding: str) -> bool:
    blocks = (data[start : start + _BLOCK] for start in range(0, len(data), _BLOCK))
    try:
        for _ in codecs.iterdecode(blocks, encoding):
            pass
    except UnicodeError:
        return False
    return True


def _recode(source: str, data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except UnicodeDecodeError as error:
        row = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"{source}, row {row}: the text is not valid {encoding.removesuffix('-sig')}, "
            "as it is before this row. Save the file again as CSV UTF-8."
        ) from error


def _guess(sample: bytes) -> str:
    # Statistical detection goes wrong on the few words of a table, so plain signs come first.
    for encoding in _WESTERN:
        if _decodes(sample, encoding) and _looks_western(sample.decode(encoding)):
            return encoding
    for encoding, pair in _EVERYDAY.items():
        has_word = re.search(pair * 2, sample)
        if has_word and re.sub(pair, b"", sample).isascii() and _decodes(sample, encoding):
            return encoding
    import charset_normalizer

    words = b" ".join(word for word in re.split(rb"[\s,;\"]+", sample) if not word.isascii())
    match = charset_normalizer.from_bytes(words, cp_isolation=[*_WESTERN, *_OTHERS]).best()
    if match is not None and _decodes(sample, match.encoding):
        return match.encoding
    return "cp1252" if _decodes(sample, "cp1252") else "latin-1"


def _looks_western(text: str) -> bool:
    """No run of accents, and no capital accent or symbol inside a word."""
    if re.search(r"[^\x00-\x7f]{3}", text):
        return False
    # These are Mac Roman's commonest accents read as cp1252; languages that use them have others.
    if re.search("[ŠšŽžŸ]", text) and not re.search("[À-ÿ]", text):
        return False
    for before, character, after in re.findall(r"(?=(.)([^\x00-\x7f])(.))", f" {text} ", re.S):
        symbol = not character.isalpha() and character not in "\u2019\u2013\u2014\u00a0\u00b7"
        if before.islower() and character.isupper():
            return False
        if symbol and before.isalpha() and after.isalpha():
            return False
    return True
