import helpdesk


class FakeChat:
    def __init__(self, model):
        self.history = []

    @property
    def messages(self):
        return self.history

    @messages.setter
    def messages(self, history):
        self.history = history

    def add_message(self, text):
        self.history.append(text)


def test_trims_history(monkeypatch):
    monkeypatch.setattr(helpdesk, "Chat", FakeChat)
    desk = helpdesk.Helpdesk(remembered=1)
    desk.hear("My printer is on fire.")
    desk.hear("Never mind.")
    assert desk.chat.messages == ["Never mind."]
