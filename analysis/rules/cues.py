"""The wording that makes a sentence a lasting instruction, and the wording that takes that back.

"Always" also describes ("it always fails"), so it counts only with an order's grammar. Patterns see lower case.
"""

_LEAD_IN = r"(?:(?:and|also|but|so|oh|ok|okay|no|yes|btw|please|just|note|important|remember|rule)\b[\s,:!-]*){0,4}"
_OPENS = rf"(?:^\W*|[;:] |[—–] ?| - ){_LEAD_IN}"
_CLAUSE = rf"(?:{_OPENS}|, {_LEAD_IN})"
# What follows "always" or "never" where the subject was merely dropped: "never seen it", "always fails".
_NOT_AN_ORDER = (
    r"(?:\w+[^e\W]ed|\w{3,}ing|\w+[^su\W]s|mind|been|seen|saw|heard|had|got|gotten|thought|knew|was|were|did|done"
    r"|made|said|ran|came|went|felt|found|took|gave|give up|too|an?|the|my|in|on|at|so|there|here|good|great|nice|happy"
    r"|glad|fun|true|false|null|empty|zero|the same|and|or|again|before|ever|have i|would|will|gonna|gotta"
    r"|up|by|of|for|with|full|love"
    r"|return|display|render|\d+)\b"  # the last three specify a program, and not how to work
)
_ORDER = rf"(?:(?:embed|shred)\b|(?!{_NOT_AN_ORDER})[a-z]+)"
_WORK = (
    r"(?:use|run|write|keep|put|add|ask|commit|push|merge|rebase|squash|test|check|name|prefer|follow|avoid|deploy"
    r"|edit|touch|store|pin|make sure|update|include|mock|answer|reply)\b"
)
_DO_OR_DONT = rf"(?:please |just )?(?:{_WORK}|don't |do not |always |never |(?:you|we) (?:should|must|need to) )"
_OBLIGED = r"(?:should|must|need to|have to)"

_ENGLISH = (
    r"\b(?:from now on|from here on|from this point (?:on|forward)|henceforth)\b",
    rf"\b(?:going forward|moving forward|in (?:the )?future|for future reference|as a (?:general )?rule|in general),? "
    rf"{_DO_OR_DONT}",
    rf"{_OPENS}{_DO_OR_DONT}.*\b(?:going forward|in (?:all )?future \w+|at all times|as a rule)\W*$",
    rf"{_OPENS}(?:always|never(?: ever)?|(?:don't|do not) ever) {_ORDER}",
    rf"{_CLAUSE}(?:always|never) {_WORK}",
    rf"{_OPENS}{_WORK}[^,]*,? (?:and )?never {_ORDER}",
    rf"\b(?:you {_OBLIGED}|i (?:want|need|expect) you to|(?:remember|make sure|be sure) (?:to|you)) (?:always|never) ",
    rf"{_CLAUSE}we (?:{_OBLIGED} )?(?:always|never) {_WORK}",
    rf"{_OPENS}(?:whenever|every time|each time|any ?time) you\b[^,]*, {_DO_OR_DONT}",
    rf"{_OPENS}{_WORK}.*\b(?:(?:whenever|every time) you|(?:before|after) (?:every|each) (?:commit|push|change))",
    rf"{_OPENS}in this (?:repo|repository|project|codebase),? (?:we )?{_DO_OR_DONT}",
    rf"{_OPENS}we (?:only |don't |do not )?use\b.*\bin this (?:repo|repository|project|codebase)\b",
    r"\b(?:(?:our|my|the) (?:team's |house )?(?:policy|convention)|(?:our|my) rule) is (?:to|that)\b",
    r"\b(?:overriding|guiding|golden|standing) (?:rule|principle|directive|instruction)(?: is\b|:)",
    rf"{_OPENS}i (?:(?:always|generally|usually) prefer|(?:always|never) want(?! to)|(?:\w+ly )?value(?! you)) ",
    # What has to be said again was meant to last.
    r"\b(?:told you|(?:been|gone|go|went) (?:over|through) this) (?:before|already|\w+ times)[,:] \w+ \w+",
)

_FROM_NOW_ON = (
    r"\b(?:a partir de (?:ahora|agora)|de (?:ahora|aquí) en adelante|de agora em diante|daqui (?:pra|para a?) ?frente"
    r"|désormais,|dorénavant|à partir de maintenant|à l'avenir,|ab (?:jetzt|sofort)|von (?:nun|jetzt) an"
    r"|(?:künftig|in zukunft) (?:bitte|immer|nie)|d'ora in (?:poi|avanti)|da ora in (?:poi|avanti)|voortaan|vanaf nu"
    r"|od teraz|bundan (?:sonra|böyle)|từ (?:giờ|nay) trở đi|mulai sekarang|отныне|впредь|с этого момента|відтепер)"
    r"(?!\w)"
)
_SPANISH_OR_PORTUGUESE = (
    r"(?:usa|use|utiliza|utilize|ejecuta|execute|rode|escribe|escreva|haz|faça|responde|responda|pregunta|pergunte"
    r"|añade|adicione|mantén|mantenha)"
)
_FRENCH = r"(?:utilise|lance|exécute|écris|écrive|fais|faite|réponds|réponde|demande|ajoute|vérifie|pousse|modifie)z?"
_GERMAN = r"(?:verwende|benutze|nutze|schreibe?|führe|antworte|frage?|mache?|committe|pushe|ändere|prüfe|teste|lösche)"
_ITALIAN = r"(?:usa|utilizza|esegui|scrivi|fai|rispondi|chiedi|aggiungi|controlla)"
_OTHERS = (
    _FROM_NOW_ON,
    rf"^\W*(?:por favor,? )?(?:(?:siempre|sempre|nunca) {_SPANISH_OR_PORTUGUESE}"
    rf"|{_SPANISH_OR_PORTUGUESE} (?:siempre|sempre)"
    r"|(?:nunca|jamás) (?:uses|utilices|hagas|ejecutes|subas|borres|modifiques|toques|escribas|edites))\b",
    rf"^\W*(?:{_FRENCH}(?:-moi)? toujours|(?:ne |n'){_FRENCH} jamais|ne jamais \w+(?:er|ir|re)|toujours \w+er)\b",
    rf"^\W*(?:(?:bitte )?{_GERMAN} (?:bitte |mich |mir )?|bitte )(?:immer|stets|nie|niemals)\b(?! noch| wieder)",
    rf"^\W*(?:{_ITALIAN} sempre|non (?:\w+[aei]re mai|mai \w+[aei]re))\b",
    r"\b(?:всегда|никогда не|завжди|ніколи не) (?:\w+(?:[аяуе]й|йте)|пиши|пишите|пушь?|коммить)\b",
    r"(?:^|[，,：:])(?:请|請)?(?:以后|以後|今后|今後|往后)[，,]?(?:你|我们)?[^，。可再]{0,12}?(?:都|请|請|不要|别|別|一律|记得|必须)",
    r"从现在(?:开始|起)|從現在(?:開始|起)|从今以后|永远不要|永遠不要|(?:请|請|务必)(?:始终|总是|始終|總是)|^始终(?:使用|用|保持)",
    r"(?:^|[，,])每次[^，。]{1,20}[，]?都(?:必须|请|要先|记得)",
    r"(?:今後は?|これからは|次回からは?|常に|毎回|いつも).*(?:ください|下さい|ないで|ようにして|すること)[ね。！!]*$",
    r"(?:앞으로|이제부터|항상|절대로?) .*(?:줘|주세요|하세요|마세요|지 ?마|할 것)[.!]*$",
)

# Each cue that can be written in ASCII holds one of these. A look for them spares most prompts the cues.
TELLTALES = (
    *("always", "never", " ever ", "now on", "here on", "this point", "henceforth", "forward", "future", "rule"),
    *("in general", "all times", "time you", "before e", "after e", "in this ", "policy", "convention", "principle"),
    *("directive", "instruction", "prefer", "value", "told you", "over this", "through this", "a partir de"),
    *("adelante", "diante", "frente", "siempre", "sempre", "nunca", "toujours", "jamais", "jetzt", "sofort"),
    *(
        "von nun",
        "zukunft",
        "immer",
        "stets",
        " nie",
        "ora in ",
        " mai",
        "voortaan",
        "vanaf",
        "teraz",
        "bundan",
        "mulai",
    ),
)

LASTING = "|".join((*_ENGLISH, *_OTHERS))

TAKEN_BACK = "|".join(
    (
        r"[?？]\W*$|^\W*(?:¿|why |how come )|[吗呢か][。]?$",
        # It is for a while only.
        r"\b(?:for now|right now|today|tonight|this time|for the (?:moment|time being|rest of)|until|temporarily"
        r"|(?:this|the current) (?:one|task|session|chat|conversation|pr|pull request|branch|ticket|run|case|step"
        r"|function|method|loop)|por ahora|por enquanto|esta vez|hoy|hoje|pour l'instant|cette fois|aujourd'hui"
        r"|vorerst|diesmal|heute|per ora|oggi|пока|сегодня)\b|暂时|这次|今天|今回|今日|とりあえず|이번|오늘|일단",
        # It means nothing away from its conversation.
        r"\b(?:do|doing|does|use|try|say|touch|change) (?:that|this|it|so|those|them)"
        r"(?: again| one| way| from now on| going forward|\W*$)|\blike (?:that|this)\b",
        # It is somebody else's, a thought, or a report.
        r"\b(?:says?|said|reads|wrote|states|according to|maybe|perhaps|might|what if|wonder|suppose|e\.g\. if)\b"
        r"(?<!i said)",
        r"from now on,? (?:i'll|i will|i'm|it|the \w+ (?:is|will))\b",
    )
)
