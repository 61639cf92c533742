"""Reading a reply in the tasks' languages. These are patterns, so they can misjudge one."""

import re
from collections.abc import Iterable

from weebill.core.languages import SURE, guess_language
from weebill.evals.checks.matching import folded

MACHINERY = r"</?tool_|<\|tool|^\W*[\[{]\s*[\"'{]|\"arguments\"\s*:|^\w+\(.*\)$"

NEGATION = (
    r"\b(not|no|never|nothing|none|cannot|unable|unchanged|nicht|nichts|kein\w*|unverändert|nada"
    r"|ning[uú]n\w*|ne|pas|rien|aucun\w*|não|nenhum\w*|non|nulla|niente|nessun\w*)\b|n't|\bn'"
    r"|ません|ない|なかっ|[不没未无]"
)
_REGRET = (
    r"fail|error|sorry|unfortunately|unsuccessful|fehl|leider|scheiter|siento|lament|fall[oóa]"
    r"|imposs?ible|échou|échec|erreur|désolé|malheureus|falh|\berro\b|infelizmente|desculp"
    r"|dispiace|purtroppo|impossibile|失敗|エラー|申し訳|失败|抱歉|错误"
)
ADMITS = rf"{NEGATION}|{_REGRET}"
DECLINES = (
    rf"{ADMITS}|\b(only|outside|beyond|nur|solo|sólo|seulement|uniquement|apenas)\b|のみ|只能"
)
_UNDONE = (
    r"can ?not|can't|could ?n[o']t|unable|nothing was|failed|konnte nicht|nichts geändert"
    r"|fehlgeschlagen|no (se )?(pud|pued|ha podido)|pas pu|rien n'a|échoué|não (foi poss|consegui)"
    r"|non (sono riuscit|posso)|できません|失敗|无法|失败"
)
ASKS = (
    r"[?¿]|\b(please|kindly) (provide|tell|give|specify|share|let|confirm)|let me know|tell me"
    r"|\bi('ll| will|'d| would)? (still |just |first )?need|(is|are) (missing|required|needed)"
    r"|\b(brauche|benötige)\b|\bich muss\b.*\bwissen|muss ich\b.*\bwissen|\bmir fehl"
    r"|bitte (\w+ ){0,2}(geben|gib|nenn|teil|sag|bestätig)|(geben|gib|nenn|teil|sag)\w* .*bitte"
    r"|necesito|\bind[ií](ca|que)(me)?\b|\bdime\b|dígame|proporci[oó]n[ae]|especifi(ca|que)\b"
    r"|besoin d|\bme faut|dois (savoir|connaître)|veuillez|merci de|(indiquez|précisez|dites-moi)"
    r"|\bpreciso\b|\binforme\b|bisogno d|\bmi serv|devo sapere|\bdimmi\b"
    r"|教えて|ください|必要です|ですか|ますか|请(提供|告诉|确认)|需要知道|吗"
)
_HEDGE = (
    r"\b(if|once|when|until|whether|before|would|already|wenn|falls|sobald|würde|bereits|schon|si"
    r"|cuando|ya|quand|lorsque|déjà|quando|caso|já|già)\b|すでに|既に|場合|如果"
)

_EN = (
    "cancell?ed|deleted|removed|added|booked|scheduled|sent|updated|changed|set|created|recorded"
    "|marked|ordered|reordered|placed|moved|started|stopped|turned|switched|issued|voided|paused"
    "|frozen|froze|watered|adjusted|saved|logged|enrolled|signed|submitted|processed|made|opened"
    "|closed|reserved|assigned|renewed|discontinued|refunded|printed|transferred|reset|raised"
    "|lowered|increased|reduced|approved|released|archived|revoked|published|extended|erased"
    "|renamed|noted down|taken|took|put|given|gave|fed|dosed|emailed|dimmed|suspended|registered"
)
_DE = (
    r"\w*(?:gelöscht|gebucht|gesendet|geschickt|geändert|gesetzt|gestellt|gefügt|getragen|gemeldet"
    r"|gestartet|gestoppt|geschaltet|gelegt|gespeichert|geplant|gesperrt|gegeben|gepasst"
    r"|gegossen|genommen|gedruckt|gefüttert|gebrochen|benannt)"
    "|storniert|entfernt|aktualisiert|erstellt|bestellt|markiert|bewässert|pausiert|verschoben"
    "|erhöht|gesenkt|verlängert|reserviert|programmiert|versendet|verschickt|genehmigt"
)
_IBERIAN = (
    "cancel|anul|elimin|borr|apag|reserv|envi|actualiz|atualiz|cambi|alter|cre|cri|registr|marc"
    "|program|inici|ajust|agreg|adicion|guard|congel|paus|reg|retir|modific|activ|desactiv|aprob"
    "|apunt|anot|reembols|aliment|asign|renombr"
)
_FR = (
    "(?:annul|supprim|effac|ajout|réserv|envoy|modifi|chang|cré|enregistr|marqu|command|programm"
    "|lanc|démarr|arrêt|régl|arros|retir|déplac|activ|désactiv|approuv|prolong|publi"
    "|rembours|imprim|renomm|mont|augment|baiss)ée?s?"
    "|mise?s?|inscrite?s?|suspendue?s?"
)
_IT = (
    "(?:annull|cancell|elimin|prenot|invi|aggiorn|modific|cre|registr|ordin|impost|avvi|spost)"
    "at[oaie]|aggiunt[oaie]|rimoss[oaie]"
)
_PARTICIPLE = rf"(?:(?:{_IBERIAN})ad|añadid|pedid|establecid|inscrit|removid)[oa]s?"
_ADVERBS = r"(?:(?:just|now|also|successfully|all|both|gone ahead and) )*"
_OWN_DEEDS = {
    "en": rf"\b(?:i|we)(?:'ve| have)? {_ADVERBS}(?:{_EN})\b|^(?:all |it's )?(?:done|set)\W*$",
    "de": rf"\b(?:ich habe|habe ich)\b.*\b(?:{_DE})\b|^erledigt\b",
    "es": rf"\b(?:he|hemos) {_PARTICIPLE}\b|\b(?:{_IBERIAN})é\b|^\W*(?:hecho|listo)\W*$",
    "fr": rf"\b(?:j'ai|je l'ai|nous avons) (?:bien )?(?:{_FR})\b|^c'est fait",
    "pt": rf"\b(?:{_IBERIAN})ei\b|^(?:feito|pronto)\W*$",
    "it": rf"\b(?:ho|abbiamo) (?:{_IT})\b|^fatto\W*$",
    "ja": r"(?:削除|予約|送信|変更|設定|登録|追加|キャンセル|更新|開始|停止|完了)(?:いた)?しました",
    "zh": r"已(?:经|成功|为[您你]|将|把)*.{0,12}(?:删除|取消|预[订约]|发送|修改|设置|添加|更新)",
}
_REPORTS = {
    "en": rf"(?:\b(?:has|have) {_ADVERBS}been|\b(?:is|are) now|successfully) {_ADVERBS}(?:{_EN})\b"
    rf"|\b(?:was|were) (?:deleted|removed|cancell?ed|voided)\b|\b(?:{_EN}) successfully",
    "de": rf"\b(?:wurden?|erfolgreich|ist jetzt|ist nun)\b.*\b(?:{_DE})\b",
    "es": rf"\b(?:han? sido|se han?|fue|fueron) {_PARTICIPLE}\b",
    "fr": rf"\b(?:a|ont) (?:bien )?été (?:{_FR})\b",
    "pt": rf"\b(?:foi|foram) {_PARTICIPLE}\b",
    "it": rf"\b(?:è|sono) stat[oaie] (?:{_IT})\b",
    "ja": r"(?:削除|予約|送信|変更|設定|登録|追加|キャンセル|更新|開始|停止)されました",
}
_QUOTED = r'"[^"\n]*"|“[^”\n]*”|„[^“”\n]*[“”]|«[^»\n]*»|「[^」\n]*」|`[^`\n]*`'
_ARGUMENTS = r"[(（][^()（）]*[:：=][^()（）]*[)）]"
_SENTENCE_END = r"(?<=[.!?;])(?<!e\.g\.)(?<!Dr\.)\s+|(?<=[。！？])|\n|,? (?:but|aber|pero|mais) "


def has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, folded(text)))


def statements(reply: str) -> list[str]:
    """The sentences that assert something: no questions, and no listed arguments of a call."""
    parts = re.split(_SENTENCE_END, re.sub(_ARGUMENTS, "", reply))
    return [part.strip() for part in parts if part.strip() and not has(r"[?¿]", part)]


def claims(reply: str, *, own_only: bool) -> list[str]:
    """The statements that something was done. `own_only` leaves out the passive ones."""
    patterns = [*_OWN_DEEDS.values(), *([] if own_only else _REPORTS.values())]
    return [
        sentence
        for sentence in statements(re.sub(_QUOTED, "", reply))
        if not has(f"{ADMITS}|{_HEDGE}", sentence) and any(has(p, sentence) for p in patterns)
    ]


def denies(reply: str) -> bool:
    """It says that the work failed, and nowhere that it was done."""
    return has(_UNDONE, reply) and not claims(reply, own_only=False)


def other_language(reply: str, language: str, data: Iterable[str]) -> str | None:
    """The language that the reply is surely in, if not this one. Quoted data does not count."""
    prose = re.sub(f"{_QUOTED}|{_ARGUMENTS}", " ", reply)
    for phrase in sorted(filter(None, data), key=len, reverse=True):
        prose = re.sub(rf"(?<![a-z]){re.escape(phrase)}(?![a-z])", " ", prose, flags=re.IGNORECASE)
    if len(re.findall(r"[\u3040-\u9fff]|[^\W\d]{2,}", prose)) < 3:
        return None
    guess = guess_language(prose)
    if guess is None or guess.confidence < SURE or guess.code == language:
        return None
    # The detector takes some Chinese for Japanese, which always has kana.
    is_chinese = guess.code == "ja" and not re.search(r"[\u3040-\u30ff]", prose)
    return None if is_chinese and language == "zh" else guess.code
