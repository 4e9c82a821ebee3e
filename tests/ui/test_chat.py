"""How a chat looks."""

import threading

import pytest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QScrollArea, QTextBrowser, QWidget

from tests.support.models import Refuses, Says, calls
from tests.support.steps import say
from tests.support.widgets import shown, state_of

pytestmark = pytest.mark.parametrize("model", ["tiny"], indirect=True)

GUIDE = "Name: Guide\nChat: true\nTools: Weather\nAgents: Clerk\nTalk."
WEATHER = 'Name: Weather\nParam: city: x\n#!/bin/sh\ntest "$CITY" != Atlantis && echo "rain in $CITY"'
CLERK = "Name: Clerk\nChat: true\nTools: sys.chat.finish\nBook."


def chat(app):
    """All that the Chat tab says, from the top down."""
    page = app.find("Chat", QScrollArea)
    parts = [each for each in shown(page, QWidget) if isinstance(each, QLabel | QTextBrowser | QAbstractButton)]
    parts.sort(key=lambda each: each.mapTo(page, each.rect().topLeft()).y())
    texts = (each.toPlainText().strip() if isinstance(each, QTextBrowser) else each.text() for each in parts)
    return list(filter(None, texts))


def test_it_has_speakers_markdown_and_folded_calls_in_the_console_and_in_history(app, model):
    model.script = [
        Says("**Where** to?"),
        calls(("Weather", {"city": "Oslo"}), ("Weather", {"city": "Atlantis"}), text="I will look."),
        calls(("Clerk", {})),
        Says("Which day?"),
        calls(("chatFinish", {"return": "Booked."})),
        Says("All set."),
    ]
    app.open_text(GUIDE, WEATHER, CLERK)
    app.start()
    say(app, "**Oslo** <b>")
    say(app, "Monday")
    said = [
        *("Guide", "Where to?", "You", "**Oslo** <b>"),
        *("Guide", "I will look.", "Called Weather, Clerk · 3 calls · 1 failed"),
        *("Clerk", "Which day?", "You", "Monday", "Clerk", "Called sys.chat.finish", "Guide", "All set."),
    ]
    app.expect(lambda: chat(app), said)
    app.click(said[6])
    unfolded = ['Weather {"city": "Oslo"}', "rain in Oslo", 'Weather {"city": "Atlantis"}', "It exited with code 1"]
    app.expect(lambda: chat(app)[7:11], unfolded)
    app.click("End Chat")
    app.finish()
    app.click_row(app.recall_runs()[0])
    app.expect(lambda: chat(app), said)


def test_it_says_whose_turn_it_is_and_why_a_reply_is_missing(app, model):
    model.script = [Says("Hel", gate=(gate := threading.Event())), Refuses(400, "out of order")]
    app.open_text("Name: Guide\nChat: true\nTalk.")
    run = app.start()
    app.expect(lambda: chat(app), ["Guide", "Hel"])
    assert state_of(run) == "running"
    app.press("Ctrl+.")
    app.expect(lambda: (state_of(run), app.status.partition(" · ")[0]), ("waiting for you",) * 2)
    gate.set()
    say(app, "Again")
    app.until(lambda: "out of order" in "".join(chat(app)[-1:]))
    assert chat(app)[:-1] == ["Guide", "Hel", "Stopped.", "You", "Again", "Guide"]


def test_the_box_is_one_line_high_until_a_second_is_typed(app, model):
    model.script = [Says("Hi.")]
    app.open_text(f"Name: {'Long name ' * 20}\nChat: true\nTalk.")
    app.start()
    app.until(app.button("Send").isEnabled)
    box = app.field("Message")
    line = box.fontMetrics().height()
    app.until(lambda: box.viewport().height() < 2 * line)
    app.press("A", "Shift+Return", "B")
    app.until(lambda: box.viewport().height() >= 2 * line)


def test_a_long_chat_shows_its_end_and_earlier_messages_on_request(app, model):
    model.script = [Says(f"R{number}") for number in range(21)]
    app.open_text("Name: Guide\nChat: true\nTalk.")
    app.start()
    for _ in range(20):
        say(app, "m")
    app.expect(lambda: (said := chat(app))[:3] + said[-1:], ["Show Earlier Messages", "You", "m", "R20"])
    bar = app.find("Chat", QScrollArea).verticalScrollBar()
    app.until(lambda: bar.value() == bar.maximum() > 0)
    app.click("Show Earlier Messages")
    app.expect(lambda: chat(app)[:3], ["Guide", "R0", "You"])
    app.click("Copy the chat as Markdown")
    app.until(lambda: QApplication.clipboard().text().startswith("**Guide**\n\nR0\n\n**You**\n\nm\n\n"))


def test_a_message_is_edited_a_reply_retried_and_the_editors_prompt_followed(app, model):
    model.script = [Says(text) for text in "ABCDE"]
    app.open_text("Name: Guide\nChat: true\nTalk.")
    app.start()
    say(app, "one")
    app.until(lambda: chat(app)[-1:] == ["B"])
    app.type("draft")
    app.click("Edit this message and send it again")
    assert app.value("Message") == "one"
    say(app, "!")
    app.until(lambda: chat(app)[-1:] == ["C"])
    assert ("B" in chat(app), "one!" in chat(app), app.value("Message")) == (False, True, "draft")
    app.edit("Talk.", "Shout.")
    app.click("Retry this reply")
    app.until(lambda: chat(app)[-1:] == ["D"])
    assert model.system() == "Shout."
    app.click("Retry on another model")
    app.dialog()
    app.type("other")
    app.answer("Retry")
    app.until(lambda: chat(app)[-1:] == ["E"])
    said = chat(app)
    assert (model.requests[-1]["model"], said[:4], "D" in said) == ("other", ["Guide", "A", "You", "one!"], False)
    app.click("End Chat")
    app.finish()
    app.click_row(app.recall_runs()[0])
    app.expect(lambda: chat(app), said)


def test_a_dropped_file_is_attached_and_one_of_keys_is_asked_about(app, model, write):
    model.script = [Says("Hi."), Says("Read.")]
    app.open_text("Name: Guide\nChat: true\nTalk.")
    app.start()
    app.until(app.button("Send").isEnabled)
    app.drop(app.field("Message").viewport(), write(".env", "A=hidden"), write("notes.txt", "Oslo is wet"))
    app.answer("Cancel")
    app.says("Attached: notes.txt")
    app.click("Send")
    app.expect(lambda: chat(app)[-3:], ["[Attached: notes.txt]", "Guide", "Read."])
    assert ("Oslo is wet" in str(model.requests[-1]), "hidden" in str(model.requests[-1])) == (True, False)


def test_a_chat_follows_a_new_file_to_the_name_that_it_is_saved_under(app, model, work):
    model.script = [Says("Hi."), Says("HI.")]
    app.press("Ctrl+N")
    app.paste_over(app.editor, "Name: Guide\nChat: true\nTalk.")
    app.start()
    app.until(app.button("Send").isEnabled)
    app.edit("Talk.", "Shout.")
    app.press("Ctrl+S")
    app.choose_path(work / "named.gpt")
    app.expect(lambda: app.path, work / "named.gpt")
    app.click("Retry this reply")
    app.until(lambda: chat(app)[-1:] == ["HI."])
    assert model.system() == "Shout."


def test_a_chat_that_is_over_has_ended_and_has_no_exit_code(app, model):
    model.script = [calls(("chatFinish", {"return": "Bye."}))]
    app.open_text(CLERK)
    app.run()
    assert app.status.startswith("ended · ")
