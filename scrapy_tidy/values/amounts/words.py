"""The wording around numbers and prices that CLDR doesn't have, by kind. Phrases are parted by commas."""

from scrapy_tidy.values.names import word_set

MAGNITUDES = {
    2: "hundred, 百, 백",
    3: "k, thousands, tsd, tsd., ngàn, 千, 천, тис, тис., тыс, тыс.",
    4: "万, 萬, 만",
    5: "lakh, lakhs, lac, lacs",
    6: "mn, mln, mln., mio, mio., mill., millions, MM",
    7: "crore, crores, cr",
    8: "億, 亿, 억",
    9: "bn, mld, mld., mrd, mrd., billions, mds, tỉ, arab",
    11: "kharab",
    12: "trn, trillions",
    None: "MN, CR",  # a million or Mexico's moneda nacional; a crore or a credit
}
# Magnitudes beside a currency (£1.2m), and units of measure without one.
LETTER_MAGNITUDES = {"m": 6, "mm": 6, "b": 9, "B": 9, "T": 12, "tn": 12}
# Glued to a numeral, these may or may not change it: 1.2w is 万 or watts, and $300s is 300,000 or more.
DOUBTFUL_LETTERS = ("w", "s")
# Patterns of two words run together after a numeral: 60 TEUR, 5 Mkr, 7 LPA.
_LARGE_SUMS = r"(?=€|(?:EUR|USD|GBP|CHF|SEK|NOK|DKK|kr)\b)"
CONTRACTIONS = {
    f"[kKtT]{_LARGE_SUMS}": "k ",
    f"[mM]{_LARGE_SUMS}": " million ",
    r"(?i:lpa)\b": " lakh p.a.",
    r"т\.\s?(?=р)": "k ",
}
# Hundredths, and the symbol of what they are hundredths of.
HUNDREDTHS = {"¢": "$", "cent": "", "cents": "", "p": "£", "pence": "£", "коп": ""}

# Kind U: a unit that needs no "per".
UNITS = {
    "hour": "hourly, ph, p/h, p.h., stündlich, stundenlohn, 時給, 时薪, 時薪, 시급",
    "day": "daily, p/d, täglich, 日給, 日薪, 일급",
    "night": "nightly, 一泊",
    "week": "weekly, pw, pppw, p/w, p.w., wöchentlich, semanal, semanales, semanais",
    "fortnight": "fortnightly, biweekly, bi-weekly",
    "half-month": "semimonthly, semi-monthly, quincenal, quincenales",
    "month": """monthly, pcm, pppm, pm,
        p/m, p.m., monatlich, mtl, mtl., mensuel, mensuels, mensual, mensuales,
        mensal, mensais, mensile, mensili, maandelijks, miesięcznie, měsíčně, aylık, ежемесячно, sebulan,
        perbulan, شهريا, شهرياً, 月給, 月額, 月収, 月薪, 每月, 월급, 월""",
    "quarter": "quarterly, vierteljährlich, trimestral",
    "half-year": "semiannually, semi-annually, half-yearly, half yearly, halbjährlich, semestral",
    "year": """yearly, annually, annual, pa, p/a, p.a., par an, /an, l'an, pe an, jährlich, annuel, annuels,
        anual, anuales, anuais, annui, annuo, rocznie, ročně, yıllık, سنويا, سنوياً, 年収, 年俸, 年薪, 每年,
        연봉""",
    "person": "pp, p.p., p/p",
    "each": "each, ea, ea., apiece, c/u, cada, l'unité, cad., cadauno",
}
# Kind T: a period, after "per".
PERIODS = {
    "hour": "h, hrs, uur",
    "day": "d, j, сутки",
    "night": "night, nights, 泊, 박, 晚",
    "week": "wks",
    "month": """mo, mo., mos, mnd, mån, md, mies, mies., mc, měs, bln, 月, ヶ月, ヵ月, カ月, か月, 个月, 個月,
        개월""",
    "year": "y, yrs, annum, année",
}
# Periods that need no "per" straight after an amount: $120 night.
BARE_PERIODS = ("hour", "hr", "day", "night", "week", "wk", "month", "mo", "year", "yr")

# Kinds F and X: words before an amount that make it the low end or the high end.
BOUNDS = {
    "F": """from, starting at, starting from, starts at, starts from, starting, as low as, between, minimum,
        over, above, more than, greater than, at least, no less than, ab, zwischen, über, mehr als,
        mindestens, mind., à partir de, dès, entre, plus de, au moins, desde, a partir de, más de, mas de,
        al menos, mínimo, mais de, acima de, pelo menos, a partire da, più di, oltre, almeno, vanaf,
        meer dan, minstens, minimaal, od, ponad, powyżej, co najmniej, více než, nad, přes, peste, de la,
        от, более, больше, свыше, не менее, від, понад, більше, över, mer än, minst, från, fra, mere end,
        mer enn, yli, vähintään, alkaen, több mint, legalább, en az, πάνω από, từ, trên, hơn, mulai,
        mulai dari, lebih dari, di atas, มากกว่า, أكثر من, بیش از, מעל, 超过, 超過, 大于, 至少, 최소,
        >, ≥, ≧, ⩾""",
    "X": """up to, upto, under, below, less than, fewer than, at most, no more than, max, max., maximum,
        bis zu, unter, weniger als, höchstens, maximal, jusqu'à, moins de, au plus, menos de, máximo,
        abaixo de, fino a, sotto, sotto i, alle,
        meno di, massimo, maximaal, minder dan, onder, do, poniżej, mniej niż, méně než,
        până la, sub, до, менее, меньше, не более, менше, upp till, högst, op til, opptil, mindre än,
        mindre end, mindre enn, enintään, kevesebb mint, legfeljebb, en fazla, έως, μέχρι, κάτω από,
        lên đến, lên tới, tối đa, dưới, hingga, kurang dari, di bawah, ไม่เกิน, น้อยกว่า, حتى, أقل من,
        کمتر از, עד, 最大, 最高, 最多, 不到, 不足, 不超过,
        小于, 少于, 低于, 최대, <, ≤, ≦, ⩽""",
}
LANGUAGES_WITH_BOUNDS = word_set(
    "ar cs da de el en es fa fi fr he hi hu id it ja ko nb nl no pl pt ro ru sv th tr uk vi zh"
)
# Kinds S and s (only after the amount): what is paid besides the price, and what is saved.
ASIDES = {
    ("S", "fee"): """shipping, delivery, postage, p&p, deposit, fee, fees, versand, versandkosten, lieferung,
        pfand, gebühr, livraison, frais, frais de port, envío, envio, frete, entrega, spedizione, consegna,
        verzending, verzendkosten, bezorging, dostawa, wysyłka, doprava, frakt, доставка, kargo, ongkir,
        送料, 运费, 배송비""",
    ("S", "saving"): """save, saving, savings, you save, discount, coupon, cashback, rebate, sparen, spare,
        sie sparen, ersparnis, rabatt, économisez, remise, réduction, ahorra, ahorras, ahorro, descuento,
        economize, desconto, risparmi, risparmia, sconto, bespaar, korting, oszczędzasz, rabat, sleva,
        ušetříte, скидка, экономия, indirim, giảm, hemat, diskon, 割引, 立减, 减, 할인""",
    ("s", "saving"): "off, back, 引き, 引",
}
# Kind L, where the amount is not exact.
APPROXIMATIONS = """about, approx, approximately, around, nearly, almost, ca, circa, est, estimate, estimated,
    etwa, rund, environ, aprox, unos, cerca de, ongeveer, około, ok., около, примерно, yaklaşık, sekitar,
    khoảng, 約, 约, 左右, 약, 多, ≈"""
# Kind L, unless the field holds a fee.
NO_FEE = """free shipping, free delivery, free postage, versandkostenfrei, frete grátis,
    shipping included, 送料無料, 送料込, 包邮, 무료배송"""
# Kind z: a minus that follows its number.
BELOW_ZERO = """below zero, unter null, sous zéro, en dessous de zéro, bajo cero, abaixo de zero, negativos,
    sotto zero, sottozero, onder nul, poniżej zera, pod nulou, ниже нуля, мороза, minusgrader"""

WORDS = {
    # Between the ends of a range.
    "~": """to, through, thru, bis, tot, till, til, até, hasta, ila, đến, tới, sampai, s/d, až, ~, 〜, 至, 到,
        إلى, تا""",
    "&": "and, und, et, y, e, en, i, и, &, or, ou, oder, o, или",
    # Either that, or a weak "per": "10 à 20 €", "$50k a year".
    "a": "a, à, an, al, au, ao, im, am, la, le, l', de l', el, the, в, на, na, om, في",
    "/": "per, pro, par, je, za, за, pr, pr., mỗi, ต่อ, لكل, प्रति, every",
    # Either "per", or the price to pay: "de R$ 100 por R$ 80".
    "p": "por, voor",
    "f": "for, für, pour",
    # The low end, before the amount and after it. BOUNDS has more of these and of the next.
    "F": "min, min., von, de, d', di, da, van, dari, από, من",
    "y": """onwards, and up, & up, or more, and more, and above, & above, and over, or above, or over,
        or higher, oder mehr, und mehr, aufwärts, et plus, ou plus, o más, y más, ou mais, e mais, o più,
        e oltre, of meer, en meer, i więcej, lub więcej, a více, и более, и выше, или более, і більше,
        ve üzeri, ve üstü, üzeri, üstü, fazla, felett, fölött, ke atas, lebih, trở lên, ขึ้นไป, فأكثر,
        से अधिक, से ज़्यादा, से ऊपर, から, より, 起, 부터, 以上, 超, 余, 이상, 초과""",
    # The high end, after the amount.
    "x": """& under, and under, or less, or under, and below, or below, or fewer, and less, oder weniger,
        ou moins, et moins, o menos, ou menos, o meno, of minder, lub mniej, i mniej, и менее, и ниже,
        или менее, kadar, ve altı, altı, altında, alatt, ig, asti, ke bawah, trở xuống, तक, से कम, 以下,
        以内, 未満, まで, 迄, 이하, 까지, 미만, 이내""",
    # A price that no longer holds, and the one that does.
    "O": """was, were, regular, regularly, reg, reg., regular price, list price, list, original, originally,
        orig, orig., original price, old price, previous price, previously, before, rrp, msrp, mrp, m.r.p.,
        compare at, retail, retail price, instead of, reduced from, down from, statt, anstatt, uvp, vorher,
        bisher, war, normalpreis, ursprünglicher preis, au lieu de, avant, ancien prix, prix habituel,
        prix conseillé, antes, era, precio habitual, precio anterior, precio regular, preço normal,
        invece di, anziché, prima, prezzo di listino, adviesprijs, zamiast, było, cena regularna,
        běžná cena, bežná cena, původně, před slevou, было, вместо, старая цена, ord. pris, før, giá gốc,
        normally, usually, normal price, without discount, before discount, ohne rabatt, normalerweise,
        sans remise, normalement, sin descuento, normalmente, sem desconto, senza sconto, bez rabatu,
        без скидки, без скидок, без знижки, 通常価格, 定価, 参考価格, 原价, 原價, 정가""",
    "A": """now, is, sale, sale price, on sale, special price, offer price, deal price, current price,
        our price, your price, you pay, reduced to, jetzt, aktueller preis, angebotspreis, sonderpreis,
        maintenant, prix soldé, ahora, oferta, precio de oferta, agora, preço promocional, ora, adesso, nu,
        nå, teraz, nyní, naše cena, naša cena, сейчас, стало, セール価格, 特価, 现价, 特價, 판매가, 할인가,
        →""",
    # An amount that is not the price. ASIDES has more.
    "S": """orders, order, spend, purchase, purchases, call, tel, phone, payments, installments, sku, cuotas,
        instalments, raten, mensualités, mensualidades, parcelas, taksit, einkauf, bestellwert, d'achat,
        满, 滿, gasta, gaste,
        spendi, besteed, free shipping over, free shipping above, free shipping from,
        free delivery over, free delivery above, free delivery from""",
    # What follows "free" if it has a condition.
    "w": "with, w/, if, mit, bei, avec, sur, con, previa, com, mediante, met, med, при, по, с",
    "*": "x, ×",
    "Z": """free, free of charge, no charge, free entry, free admission, gratis, grátis, gratuit, gratuite,
        gratuito, gratuita, kostenlos, kostenlose, kostenloser, kostenfrei, entrada libre, entrada gratuita,
        entrada franca, ingresso libero, ingresso gratuito, entrée gratuite, wstęp wolny, darmowa, бесплатная,
        вход свободный, eintritt frei, entrée libre, za darmo, bezpłatnie,
        darmowe, zdarma, ingyenes, ilmainen, ücretsiz, bedava, бесплатно, безкоштовно, δωρεάν, miễn phí,
        ฟรี, مجاني, مجانا, مجاناً, رایگان, חינם, मुफ़्त, 無料, 免费, 免費, 무료""",
    # Labels and tax notes, which change nothing.
    "L": """price, prices, cost, total, subtotal, amount, salary, pay, rent, only, just,
        offers, oieo, oiro, guide price, asking price, unit price, price range,
        buy now, buy it now, ono, obo, negotiable, doe, ote, preis, kaufpreis, kaltmiete, warmmiete, gehalt,
        nur, vb, vhb, prix, salaire, loyer, seulement, precio, salario, sueldo, solo, sólo, p.v.p.,
        pvp, preço, salário, valor, apenas, à vista, prezzo, prijs, slechts, cena, pris, hinta, ár, preț,
        pret, fiyat, fiyatı, harga, gaji, giá, lương, цена, ціна, стоимость, всего, τιμή, ราคา, السعر, قیمت,
        מחיר, 価格, 价格, 價格, 售价, 가격, inc, incl, including, included, ex, exc, excl,
        excluding, plus, tax, taxes, vat, gst, gross, net, inkl, zzgl, exkl, mwst, ust, brutto, netto, ttc,
        ht, tva, brut, bruts, hors, cc, hc, iva, incluido, inclusa, incluso, bruto, brutos, neto, netos,
        lordi, btw, k.k., v.o.n., moms, dph, s dph, bez, z vat, kdv, dahil, ндс, с ндс, на руки, 税込,
        税込み, 税抜, 税別, 含税, plus shipping,
        noch, plus que, il reste, quedan, restam, nog, nog maar, zostało, pozostało, осталось,
        + shipping, zzgl. versand, zzgl. versandkosten, inkl. versand,
        before tax, after tax, before taxes, after taxes, до вычета налогов, после вычета налогов,
        до уплаты налогов, без ндс, до вирахування податків, 税前, 税后, 세전, 세후,
        pro rata, rate, wage, 整, 钱, /-, /=, :-, of""",
    # Things that are counted.
    "K": """review, reviews, rating, ratings, vote, votes, view, views, like, likes, comment, comments,
        follower, followers, subscriber, subscribers, share, shares, reply, replies, answer, answers,
        download, downloads, result, results, item, items, product, products, page, pages, sold, left,
        available, remaining, in stock, stock, qty, quantity, count, applicant, applicants, employees,
        members, users, people, customer, customers, customer review, customer reviews, global ratings,
        opinions, photos, posts, points, stars, bewertung, bewertungen, sternebewertungen, rezensionen,
        kundenrezensionen, stimmen, kommentare, aufrufe, ergebnisse, artikel, verkauft, verfügbar,
        auf lager, avis, évaluation, évaluations, commentaires, vues, abonnés, résultats, vendus, en stock,
        reseña, reseñas, opinión, opiniones, valoración, valoraciones, calificaciones, comentarios, votos,
        vistas, seguidores, resultados, vendido, vendidos, disponibles, avaliação, avaliações, opiniões,
        comentários, visualizações, disponíveis, recensione, recensioni, voti, commenti, visualizzazioni,
        venduti, beoordeling, beoordelingen, recensies, stemmen, opinia, opinie, opinii, ocen, oceny,
        głosów, recenzí, recenze, hodnocení, recenzii, omdömen, recensioner, anmeldelser, arvostelua, отзыв,
        отзыва, отзывов, оценок, оценки, голосов, просмотров, просмотра, відгуків, відгуки, yorum,
        değerlendirme, ulasan, penilaian, terjual, đánh giá, lượt xem, đã bán, รีวิว, تقييم, تقييمات,
        مراجعة, समीक्षाएं, 件, 件のレビュー, 件の評価, 個の評価, レビュー, 回視聴, 条评论, 条评价, 人评价,
        評價, 则评论, 已售, 人, 리뷰, 개, 명, 조회수, 회""",
    # Units of measure.
    "Q": """mg, g, gr, kg, kilo, lb, lbs, oz, fl oz, t, ton, tonne, ml, cl, l, liter, litre, litro, gal,
        gallon, mm, cm, m, km, inch, inches, ft, feet, yd, mi, mile, miles, m², m³, ㎡, sqm, qm, mq, sq m,
        ft², sqft, sq ft, sq. ft., sq.ft., sq ft., square foot, square feet, square metre, square meter,
        acre, acres, ha, kwh, kw, mb, gb, tb, mah, °, mins, minutes, pc, pcs, piece, pieces, pack, ct, unit,
        units, bed, beds, person, stück, stk, stk., szt, szt., шт, шт., кг, г, л, мл, м, м², км, кв. м,
        千克, 千米, 千瓦, 조각""",
    "%": "percent, per cent, pct, prozent, pour cent, por ciento, por cento",
    "-": """minus, negative, moins, menos, meno, miinus, mínusz, mínus, минус, мінус, eksi, μείον, âm, سالب,
        منفی, מינוס, माइनस, ติดลบ, マイナス, 氷点下, 零下, 负, 負, 영하, 마이너스""",
    # These change a number in a way that isn't read.
    "J": "dozen, half, squared, cubed, ±, ≠, ° s, ° w, ▲, △, basement, sous-sol, sótano, subsolo, "
    "untergeschoss, ug, подвал, 地下, 지하",
}
