"""Reads the bytes of a text file, however an editor or a shell saved them."""

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_WINDOWS = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "gb18030", "big5", "cp932", "cp949"]


def decode_text(data: bytes) -> str:
    """Return the text with no byte-order mark and with Unix line ends. Bytes that fit no encoding become U+FFFD."""
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_UNICODE + _WINDOWS, compat_names=False)
    text = data.decode(found["encoding"] or "utf-8", "replace").lstrip("\ufeff")  # it names none for binary data
    return text.replace("\r\n", "\n").replace("\r", "\n")
