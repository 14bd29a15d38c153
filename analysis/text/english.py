"""What the stemmer does not know about English: which words are empty, and which forms are irregular."""

import re

from continuity.analysis.text.patterns import lazy_pattern

_STOP_WORDS = """
a about above after again against all also am an and any are as at be because been before being below between both but
by can could did do does doing done down during each either else few for from further had has have having he her here
hers herself him himself his how i if in into is it its itself just me might more most must my myself no nor not of off
on once only or other our ours ourselves out over own same shall she should so some such than that the their theirs
them themselves then there these they this those through to too under until up upon us very was we were what when where
whether which while who whom whose why will with would you your yours yourself yourselves
"""

# Words that may be searched for, but that never name what a conversation is about.
_SMALL_TALK = """
actually already always another anything aren't around back better can't check come continue couldn't didn't doesn't
don't even every everything fine first get give going good got great hello help hey hi however isn't keep know last let
like look looks lot made make many may maybe much need needed needs never new next nice now ok okay one please really
right said say see seems shouldn't since something still sure take tell thank thanks thing things think time try two
use used uses using want wasn't way well without won't work working works yeah yes yet
"""

_IRREGULAR_FORMS = """
become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught child:children
choose:chose,chosen come:came deal:dealt draw:drew,drawn drink:drank,drunk drive:drove,driven eat:ate,eaten
fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown foot:feet forget:forgot,forgotten
freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard
hide:hid,hidden hold:held index:indices keep:kept know:knew,known lead:led learn:learnt lose:lost make:made man:men
mean:meant meet:met mouse:mice pay:paid rebuild:rebuilt rewrite:rewrote,rewritten ride:rode,ridden run:ran say:said
see:saw,seen seek:sought sell:sold send:sent shoot:shot show:shown sing:sang,sung sit:sat sleep:slept
speak:spoke,spoken spend:spent stand:stood steal:stole,stolen swim:swam take:took,taken teach:taught tell:told
think:thought throw:threw,thrown tooth:teeth understand:understood wake:woke,woken wear:wore,worn win:won woman:women
write:wrote,written
"""

STOP_WORDS = frozenset(_STOP_WORDS.split())
SMALL_TALK = frozenset(_SMALL_TALK.split())
BASE_FORMS = {
    form: base for base, forms in (entry.split(":") for entry in _IRREGULAR_FORMS.split()) for form in forms.split(",")
}
# How an error's message sounds, or a question about one.
TROUBLE = lazy_pattern(
    r"(?:error|exception|warning)s?\b|\b(?:fail|crash|panic|fatal|traceback|denied|refused|reject|invalid|unexpected"
    r"|unknown|undefined|unable|unsupported|missing|cannot|can.t|could(?: no|n.)t|no (?:such|module)|timed out"
    r"|not (?:found|supported|allowed|permitted|defined|a function)|fix|(?:re)?solve|recover|broke|work.?around"
    r"|get (?:past|around)|econn|enoent|eacces|eaddr|eperm)|错误|报错|失败|エラー|失敗",
    re.IGNORECASE,
)
# How a diagnosis or a remedy sounds.
EXPLAINS = lazy_pattern(
    r"\b(?:because|cause[ds]?|(?:issue|problem|bug|reason) (?:is|was)|turns out|culprit|that explains|fix(?:e[ds])?"
    r"|instead|work.?around|resolved)\b|原因|修正|修复",
    re.IGNORECASE,
)
# Phrases that point at earlier work, and say nothing of what it was.
FRAMING = lazy_pattern(
    r"\b(?:let[’']?s (?:continue|resume|finish|keep|carry|pick|get|go)|(?:carry on|keep going|continue) (?:with|on)"
    r"|pick (?:\w+ )?(?:back )?up (?=where|from|on)|(?:get|go|come) back to (?=the|that|our)"
    r"|where (?:we|i|you) (?:left off|stopped|were)|remind me|do you (?:remember|recall)"
    r"|(?:we|i|you) (?:were|was|have been|had been) (?:working on|doing|discussing|talking about)"
    r"|(?:last|previous|earlier|prior) (?:session|conversation|chat)s?|from (?:last time|before|earlier)"
    r"|the other day|a while (?:ago|back))\b",
    re.IGNORECASE,
)
