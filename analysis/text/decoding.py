"""Reads the bytes of a text file, however an editor or a shell saved them."""

import json

_WINDOWS = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "gb18030", "big5", "cp932", "cp949"]


def decode_text(data: bytes) -> str:
    """Return the text with no byte-order mark and with Unix line ends. Bytes that fit no encoding become U+FFFD."""
    import chardet

    # Offered UTF-16 for every file, chardet takes UTF-8 with a stray NUL for it.
    allowed = ["utf-8", json.detect_encoding(data), *_WINDOWS]
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=allowed, compat_names=False)
    text = data.decode(found["encoding"] or "utf-8", "replace").lstrip("\ufeff")  # it names none for binary data
    return text.replace("\r\n", "\n").replace("\r", "\n")
