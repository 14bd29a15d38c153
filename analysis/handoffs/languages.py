"""The words for a handoff, for its date and for the months, in the common languages."""

import re
from collections.abc import Callable
from unicodedata import normalize

from continuity.analysis.text.patterns import lazy_pattern

# Without accents, which the names of files often lack.
_HANDOFF = lazy_pattern(
    r"hand[-_]?(?:off(?!er|ic|set|line)|over(?!view|rid|flow|lay))|交接|引き?継|引きつぎ|申し送り|ハンドオ[フー]"
    r"|인수[ _-]?인계|핸드오프|ue?bergabe|traspaso|(?<![a-z])(?:relevo|passation)"
    r"|passaggio[ _-](?:di[ _-])?consegne|passagem[ _-]de[ _-](?:bast|turno|context)"
    r"|overdracht|overlamning|overlevering|overdragelse|przekazanie|predani|predavka|atadas|luovutus"
    r"|predare[ _-]primire|devir[ _-]teslim|ban[ _-]giao|serah[ _-]terima|παραδοση[ _-](?:παραλαβη|εργου)"
    r"|передача(?![ _-](?:данных|даних|файл|параметр|аргумент|сообщен))|хендофф?"
    r"|تسليم[ _-](?:العمل|المهام|المشروع|الجلسة)|חפיפה|हैंडओवर|ส่งมอบงาน"
)
# Labels in lower case: for the day that a text was last written, for its first day, and for days that it speaks of.
WRITTEN = lazy_pattern(
    r"(?:(?:last|handoff|session|document) )?(?:date[d ]?|date ?(?:and )?time|timestamp|written|updated?"
    r"|modified|edited|revised|generated|saved|as of)(?: on| at)?|datum|stand"
    r"|(?:zuletzt )?(?:aktualisiert|geändert)(?: am)?"
    r"|letzte (?:aktualisierung|änderung)|fecha|data"
    r"|(?:(?:fecha de|última|ultima|ultimo) )?(?:actualización|atualização|aggiornamento)"
    r"|(?:actualizado|atualizado|aggiornato)(?: el| em| il)?|(?:dernière )?mise? à jour(?: le)?"
    r"|(?:laatst )?bijgewerkt(?: op)?|dato|tarih|tanggal|ngày|дата(?: обновления)?|обновлено|оновлено"
    r"|последнее обновление|日期|日付|日時|(?:最終|最后|最後)?更新(?:日時?|日期|时间|時間|于)?"
    r"|날짜|일자|일시|작성일|수정일|(?:마지막|최종) ?(?:업데이트|수정일?)|업데이트"
)
CREATED = lazy_pattern(r"creat|erstellt|cr[eé][aé]|criad|aangemaakt|созда|作成|创建|創建|생성")
OTHER_DAY = lazy_pattern(
    r"\b(?:due|deadline|eta|next|previous|prior|target|until|since|from|start\w*|end\w*|expir\w*|valid|release\w*"
    r"|launch\w*|ship\w*|deploy\w*|freeze|live|demo|milestone|incident|outage|birth\w*|planned|scheduled|review"
    r"|termin|nächste\w*|plazo|límite|vencimiento|próxim\w+|prazo|échéance|limite|prochain\w*|scadenza"
    r"|entrega|son tarih|määräaika|határidő|προθεσμία|срок|дедлайн|следующ\w+|релиз)\b|frist|fällig"
    r"|截止|期限|締め?切|納期|次回|予定|下次|上线|リリース|마감|기한|다음|예정|출시"
)
# From January on. A month's word is one of these, or a short form that fits only one month.
_MONTHS = (
    "january januar jänner janvier enero janeiro gennaio januari января январь січня stycznia styczeń ledna ocak",
    "february februar février fevrier febrero fevereiro febbraio februari февраля февраль лютого lutego luty února"
    " şubat",
    "march märz maerz mrz mars marzo março maart mrt marts maret марта березня marca marzec března mart",
    "april avril abril aprile апреля апрель квітня kwietnia kwiecień dubna nisan",
    "may mai mayo maio maggio mei maj мая май травня maja května mayıs",
    "june juni juin junio junho giugno июня июнь червня czerwca czerwiec června haziran",
    "july juli juillet julio julho luglio июля июль липня lipca lipiec července temmuz",
    "august août aout agosto augustus augusti agustus августа серпня sierpnia sierpień srpna ağustos",
    "september septembre septiembre setiembre setembro settembre сентября сентябрь вересня września září eylül",
    "october oktober octobre octubre outubro ottobre октября октябрь жовтня października října ekim",
    "november novembre noviembre novembro ноября ноябрь листопада listopada listopadu kasım",
    "december dezember décembre decembre diciembre dezembro dicembre desember декабря декабрь грудня grudnia prosince"
    " aralık",
)
# The same in Finnish, Hungarian, Romanian, Greek, Hebrew, Hindi and Arabic.
_MORE_MONTHS = (
    "tammikuuta január ianuarie ιανουαρίου בינואר जनवरी يناير",
    "helmikuuta február februarie φεβρουαρίου בפברואר फरवरी फ़रवरी فبراير",
    "maaliskuuta március martie μαρτίου במרץ मार्च مارس",
    "huhtikuuta április aprilie απριλίου באפריל अप्रैल أبريل",
    "toukokuuta május μαΐου במאי मई مايو",
    "kesäkuuta június iunie ιουνίου ביוני जून يونيو",
    "heinäkuuta július iulie ιουλίου ביולי जुलाई يوليو",
    "elokuuta augusztus αυγούστου באוגוסט अगस्त أغسطس",
    "syyskuuta szeptember septembrie σεπτεμβρίου בספטמבר सितंबर سبتمبر",
    "lokakuuta október octombrie οκτωβρίου באוקטובר अक्टूबर أكتوبر",
    "marraskuuta noiembrie νοεμβρίου בנובמבר नवंबर نوفمبر",
    "joulukuuta decembrie δεκεμβρίου בדצמבר दिसंबर ديسمبر",
)
# What stands in or beside a date and adds nothing to it.
_FILLERS = (
    r"\b(?:de|del|le|el|il|den|der|am(?= \d)|um|à|às|a las|alle|om|в|от|ngày|uhr|года|року|roku|(?<=\d )[грr]\b\.?"
    r"|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche|(?:lune|marte|mercole|giove|vener)dì|sabato|domenica"
    r"|lunes|martes|miércoles|jueves|viernes|sábado|domingo|\w+(?:stag|dag)|montag|mittwoch|freitag|sonntag"
    r"|pazartesi|salı|çarşamba|perşembe|cuma|cumartesi|pazar)(?!\w)|(?:星期|周)\w|\w曜日|\w요일"
)
_REWRITES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"(?<=\d)(?:er|º|o|-го|г\.?)(?!\w)", ""),
    (_FILLERS, " "),
    (r"(\d{4})\. ([^\W\d_]{3,})\.? (\d\d?)(?![\d:])\.?", r"\3 \2 \1"),
    (r"令和(\d\d?)年", lambda era: f"{2018 + int(era[1])}年"),
    (r"(\d\d?) tháng (\d\d?),? (?:năm )?(\d{4})", r"\3-\2-\1"),
    (r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일号]?", r"\1-\2-\3 "),
    (r"(?<=\d\.) (?=\d)(?!\d\d?:)", ""),
    (r"\s+", " "),
)


def names_a_handoff(text: str) -> bool:
    plain = normalize("NFC", re.sub(r"(?<![а-я])[\u0300-\u036f]", "", normalize("NFKD", text.lower())))
    return _HANDOFF.search(plain) is not None


def in_english(text: str) -> str:
    """The text in lower case, with its dates spelt as `dates.py` reads them."""
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), normalize("NFKC", text).lower())
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return re.sub(r"(?:(?<=\d[ .-])|(?<=\d\. ))[^\s\d.,-]{2,}(?=\.?,?[ -]\d{4})", _month_in_english, text).strip()


def _month_in_english(word: re.Match[str]) -> str:
    months = [f"{names} {more}".split() for names, more in zip(_MONTHS, _MORE_MONTHS, strict=True)]
    fitting = [names for names in months if word[0] in names] or [
        names for names in months if len(word[0]) > 2 and any(name.startswith(word[0]) for name in names)
    ]
    return fitting[0][0] if len(fitting) == 1 else word[0]
