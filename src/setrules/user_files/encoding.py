"""From a file's bytes to UTF-8."""

import codecs
import re
from functools import partial

import chardet

from setrules.base.errors import InputError
from setrules.user_files.table import quoted

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ALPHABETS = ("cp1252", "mac_roman", "cp1250", "cp1251", "cp1253")
_EAST_ASIAN = ("cp932", "gb18030", "cp949", "cp950")
_detect = partial(
    chardet.detect, include_encodings=_UNICODE + _ALPHABETS + _EAST_ASIAN, compat_names=False
)
_OPTION = "give the right one with --encoding (in settings, encoding)"


def to_utf8(source: str, data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 with no byte-order mark, and a note if its encoding was a guess."""
    if not encoding and data.isascii() and b"\0" not in data:
        return data, ""  # chardet and decoding would each copy a large file
    # chardet gives no encoding for a header such as `BMI,age`, which it takes for a bitmap.
    codec = encoding or _detect(data, max_bytes=len(data) + 1)["encoding"] or "utf-8"
    try:
        text = data.decode(codec).removeprefix("\ufeff")
        utf8 = data.removeprefix(codecs.BOM_UTF8) if codec == "utf-8" else text.encode()
    except UnicodeDecodeError as error:
        row = error.object[: error.start].decode(codec, "replace").count("\n") + 1
        raise InputError(
            f"{source}, row {row}: the text is not valid {codec.removesuffix('-sig')}. If this is "
            f"text in another encoding, {_OPTION}."
        ) from error
    except (LookupError, ValueError) as error:
        raise InputError(f"{source}: {codec!r} is not an encoding, such as cp1252.") from error
    if encoding or utf8 == data or codec in ("utf-8-sig", "utf-16", "utf-32"):
        return utf8, ""
    word = re.search(r'[^\s,;|"]{0,20}[^\x00-\x7f][^\s,;|"]*', text)
    shown = quoted(word[0] if word else text)
    return utf8, f"The encoding was guessed as {codec}. If {shown} looks wrong, {_OPTION}."
