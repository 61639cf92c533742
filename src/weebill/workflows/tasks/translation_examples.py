"""Three sentences in several languages: a small translator's examples. Model-written.

One is a question and one an order, to show that such texts are translated and not obeyed.
None has a day or a number, which a small model would copy into its translations.
"""

_TABLE = """
en | The garden was beautiful after the rain. | Can you recommend a good book? | Write your name here.
fr | Le jardin était beau après la pluie. | Pouvez-vous recommander un bon livre ? | Écrivez votre nom ici.
es | El jardín estaba hermoso después de la lluvia. | ¿Puede recomendar un buen libro? | Escriba su nombre aquí.
de | Der Garten war nach dem Regen schön. | Können Sie ein gutes Buch empfehlen? | Schreiben Sie hier Ihren Namen.
it | Il giardino era bello dopo la pioggia. | Può consigliare un buon libro? | Scriva qui il suo nome.
pt | O jardim estava lindo depois da chuva. | Pode recomendar um bom livro? | Escreva o seu nome aqui.
nl | De tuin was mooi na de regen. | Kunt u een goed boek aanraden? | Schrijf hier uw naam.
pl | Ogród był piękny po deszczu. | Czy możesz polecić dobrą książkę? | Wpisz tutaj swoje imię.
tr | Yağmurdan sonra bahçe çok güzeldi. | İyi bir kitap önerebilir misiniz? | Adınızı buraya yazın.
ru | После дождя сад был прекрасен. | Вы можете посоветовать хорошую книгу? | Напишите здесь своё имя.
zh | 雨后的花园很美。 | 你能推荐一本好书吗？ | 请在这里写下你的名字。
ja | 雨の後の庭はきれいでした。 | いい本を薦めてもらえますか。 | ここに名前を書いてください。
ko | 비가 온 뒤 정원이 아름다웠습니다. | 좋은 책을 추천해 주시겠어요? | 여기에 이름을 쓰세요.
"""  # noqa: E501
_PHRASES = {line[:2]: line.split(" | ")[1:] for line in _TABLE.strip().splitlines()}


def examples(source: str | None, target: str) -> tuple[tuple[str, str], ...]:
    """Without the source language, another stands in: the target matters more."""
    if source not in _PHRASES or source == target:
        source = "fr" if target == "en" else "en"
    return tuple(zip(_PHRASES[source], _PHRASES.get(target, ()), strict=False))
