"""The tables are model-labelled."""

import re

import pytest

from scrapy_tidy.values.text.noise import Denoised, remove_noise

BODY = "The council voted on Tuesday to rebuild the old bridge. Work starts in May and takes about two years."
NOTICES = [
    "We use cookies to improve your experience. By continuing to browse, you agree to our use of cookies.",
    "This website uses cookies to ensure you get the best experience on our website. Learn more Got it!",
    "This site uses cookies. Accept all.",
    "We value your privacy. We use cookies to serve personalized ads.",
    "Cookies help us deliver our services.",
    "Wir verwenden Cookies, um unsere Webseite für Sie optimal zu gestalten.",
    "Nous utilisons des cookies pour améliorer votre expérience.",
    "Utilizamos cookies propias y de terceros para mejorar nuestros servicios.",
    "Questo sito utilizza cookie tecnici e di profilazione.",
    "© 2024 Acme Inc. All rights reserved.",
    "Copyright © 2019-2024 Example Media Ltd. All Rights Reserved. Privacy Policy | Terms of Use.",
    "© 2025 Beispiel GmbH. Alle Rechte vorbehalten.",
    "Loja Azul © 2024 - Todos os direitos reservados.",
]
TRAILS = [
    "Home > News > Local",
    "Startseite » Politik » Inland",
    "Accueil / Actualités / Ville",
    "News › UK › Bridges",
]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("History [edit] The town grew [citation needed].", "History The town grew."),
        ("Geschichte[Bearbeiten | Quelltext bearbeiten]", "Geschichte"),
        ("a[ed[edit]it]b", "ab"),
        ("Ruhige Lage am Park. Weiterlesen »", "Ruhige Lage am Park."),
        ("Un appartement lumineux… Lire la suite", "Un appartement lumineux…"),
        ("Piso céntrico con terraza... Leer más", "Piso céntrico con terraza..."),
        ("Bright flat near the park Read more", "Bright flat near the park"),
        ("Bright flat near the park Read More...", "Bright flat near the park"),
        ("We are hiring engineers …see more", "We are hiring engineers …"),
        ("Ótimo produto [Leia mais]", "Ótimo produto"),
        ("The bridge […] Continue reading →", "The bridge […]"),
        ("Great role. Show more Show less", "Great role."),
        ("Good. Read more... Read more...", "Good."),
        ("駅から徒歩5分です。続きを読む", "駅から徒歩5分です。"),
        ("Read more…", ""),
    ],
)
def test_marks_and_links_are_cut(text, left):
    assert remove_noise(text) == Denoised(left, False, False)


@pytest.mark.parametrize(
    "label",
    [
        "Sponsored: ",
        "Sponsored Ad - ",
        "[Ad] ",
        "Ad · ",
        "PROMOTED | ",
        "Anzeige: ",
        "Sponsored\n",
        "Patrocinado: ",
    ],
)
def test_a_leading_label_is_cut(label):
    assert remove_noise(f"{label}Blue kettle") == Denoised("Blue kettle", True, True)


@pytest.mark.parametrize("notice", NOTICES)
@pytest.mark.parametrize("shape", ["{0} {1}", "{1} {0}", "{0}\n{1}", "{1}\n\n{0}"])
def test_notices_and_footers_are_cut(notice, shape):
    assert remove_noise(shape.format(notice, BODY)) == Denoised(BODY, False, True)


@pytest.mark.parametrize("trail", TRAILS)
def test_a_line_of_breadcrumbs_is_cut(trail):
    assert remove_noise(f"{trail}\n{BODY}") == Denoised(BODY, False, True)


def test_a_row_of_footer_links_is_cut():
    assert remove_noise(f"{BODY}\nAbout | Careers | Privacy Policy | Terms") == Denoised(BODY, False, True)


def test_breadcrumbs_that_run_into_the_text_leave_the_last_crumb():
    assert remove_noise(f"Home > News > Local {BODY}").text == f"Local {BODY}"


def test_paragraphs_survive_a_cut_between_them():
    assert remove_noise(f"{BODY}\n\n{NOTICES[0]}\n{BODY}").text == f"{BODY}\n\n{BODY}"


@pytest.mark.parametrize(
    "text",
    [
        "Ad-free music",
        "Ad hoc: a guide",
        "Promoted to manager",
        "Promoted",
        "Sponsored by Acme",
        "Anzeige: 6,1 Zoll OLED",
        "Why You Should Read More",
        "This year I want to read more...",
        "Spend less. See more.",
        "Tipps zum Weiterlesen",
        "Learn to [edit video] fast",
        "© 2024 Acme Inc. All rights reserved.",
        f"We use cookies from the bakery next door in our cheesecake. {BODY}",
        f"We use cookies to track you, the sites say. But what is a cookie? {BODY}",
        f"{BODY} The banner said: we use cookies to improve your experience. {BODY}",
        f"Copyright 2024 was a hard year for the publishers of old maps and atlases. {BODY}",
        f"{BODY} To turn it off, open Settings > Privacy > Cookies",
        f"{BODY}\nSettings > Privacy > Location\n{BODY}",
        f"Home / office use is fine. {BODY}",
        f"Start > Programs > Acme opens the tool. {BODY}",
        f"{BODY} Contact us.",
        f"{BODY}\n© is the sign for copyright.",
        f"{BODY}\n(c) the tenant pays rent.",
        f"{BODY}\nSteel | Glass | Oak",
        "AD - 79 eruption",
    ],
)
def test_content_stays(text):
    assert remove_noise(text) is None


def test_a_few_links_in_a_row_are_cut_but_an_endless_run_stays():
    assert remove_noise("Kettle." + " Read more..." * 8).text == "Kettle."
    assert remove_noise("Kettle." + " Read more..." * 1000) is None


def test_extra_patterns_are_cut_too():
    assert remove_noise("NEW! Blue NEW! kettle", re.compile("NEW!")) == Denoised("Blue kettle", False, False)
    assert remove_noise("Blue kettle", re.compile("x*")) is None


@pytest.mark.parametrize("text", ["Ad - Hoc", "Ad – Lib", "Promoted: yes", "sponsored", "GOODREAD MORE"])
def test_what_only_looks_like_a_label_or_a_link_stays(text):
    assert remove_noise(text) is None


@pytest.mark.parametrize("link", ["READ MORE", "Read more", "Mehr anzeigen", " READ MORE"])
@pytest.mark.parametrize("text", ["Works well", "Nice 👍", "Top 10 buy"])
def test_a_link_that_is_glued_on_is_cut(text, link):
    assert remove_noise(text + link).text == text


@pytest.mark.parametrize("footer", ["ALL RIGHTS RESERVED.", "WE USE COOKIES.", "(C) 2024 Acme"])
def test_boilerplate_in_capitals_is_cut_too(footer):
    body = "The kettle is made of steel and holds two litres of water. It boils in three minutes."
    assert remove_noise(f"Home > Shop > Kettles\n{body}\n{footer}").text == body
