"""Reads the bytes of a text file, however an editor or a shell saved them."""

import codecs

# UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "gb18030", "big5", "cp932", "cp949"]
_SAMPLE = 65536
_MAX_SAMPLE = 1 << 20
_ASCII = bytes(range(128))


def decode_text(data: bytes) -> str:
    """Return the text with no byte-order mark and with Unix line ends. Bytes that fit no encoding become U+FFFD."""
    text = data.decode(encoding_of(data), "replace").lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes) -> str:
    """Name the encoding of a file, given all of it or its first part."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    return _unmarked_utf16(data[:_SAMPLE]) or ("utf-8" if _is_utf8(data) else _code_page(data))


def _unmarked_utf16(sample: bytes) -> str | None:
    """Spaces and line ends put a zero byte on one side of each pair, in any language."""
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) < max(2, len(sample) // 50) or min(even, odd) * 4 > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _is_utf8(data: bytes) -> bool:
    """A file with a few damaged bytes among sound characters is still UTF-8."""
    if data.isascii():
        return True
    text = data.decode("utf-8", "replace")
    damaged = text.count("\ufffd") - data.count("\ufffd".encode())
    sound = len(text) - len(text.encode("ascii", "ignore")) - damaged
    return damaged <= sound // 2


def _code_page(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # Only lines with other than ASCII say anything about the encoding.
    start = len(data) - len(data.lstrip(_ASCII))
    lines = data[max(0, start - _SAMPLE) : start + _MAX_SAMPLE].splitlines()
    sample = b"\n".join([line for line in lines if not line.isascii()][:500])
    if _reads_as_western(sample):
        return "cp1252"
    best = from_bytes(sample, cp_isolation=_CODE_PAGES).best()
    return best.encoding if best else "cp1252"


def _reads_as_western(sample: bytes) -> bool:
    """Western text has an accent here and there, too few for a detector. Other scripts have long runs of high bytes."""
    shape = sample.translate(bytes(128) + b"\x01" * 128)
    return shape.count(b"\x01\x01\x01") * 12 < shape.count(1)
